/* A C application that owns a particle simulation, and lets a Lua script steer it each frame.

     cc host.c -o host $(pkg-config --cflags --libs lunacl OpenCL) && ./host step.lua */
#define CL_TARGET_OPENCL_VERSION 120
#include <lualib.h>
#include <lunacl.h>
#include <stdio.h>
#include <stdlib.h>

enum { PARTICLES = 100000, FRAMES = 200 };
static const float frame_time = 0.01F;

typedef struct {
  cl_context context;
  cl_command_queue queue;
  cl_mem positions, velocities; /* x and y of each particle */
  cl_kernel move;
  const char *script;
} World;

static void check(cl_int status, const char *action) {
  if (status == CL_SUCCESS) return;
  (void)fprintf(stderr, "cannot %s (OpenCL status %d)\n", action, status);
  exit(1);
}

static cl_mem zeros(const World *world) {
  cl_int status = CL_SUCCESS;
  size_t size = sizeof(float[PARTICLES][2]);
  cl_mem mem = clCreateBuffer(world->context, CL_MEM_READ_WRITE, size, NULL, &status);
  check(status, "make a buffer");
  check(clEnqueueFillBuffer(world->queue, mem, &(float){0}, sizeof(float), 0, size, 0, NULL, NULL),
        "clear a buffer");
  return mem;
}

static World world_open(const char *script) {
  const char *source = "kernel void move(global float2 *p, global const float2 *v, float dt) {"
                       "  p[get_global_id(0)] += dt * v[get_global_id(0)];"
                       "}";
  World world = {.script = script};
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  cl_int status = CL_SUCCESS;
  check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "find a device");
  world.context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "make a context");
  world.queue = clCreateCommandQueue(world.context, device, 0, &status);
  check(status, "make a queue");
  world.positions = zeros(&world);
  world.velocities = zeros(&world);
  cl_program program = clCreateProgramWithSource(world.context, 1, &source, NULL, NULL);
  check(clBuildProgram(program, 1, &device, "", NULL, NULL), "build the kernel");
  world.move = clCreateKernel(program, "move", &status);
  check(status, "make the kernel");
  clReleaseProgram(program);
  clSetKernelArg(world.move, 0, sizeof(cl_mem), &world.positions);
  clSetKernelArg(world.move, 1, sizeof(cl_mem), &world.velocities);
  clSetKernelArg(world.move, 2, sizeof frame_time, &frame_time);
  return world;
}

static void world_close(const World *world) {
  clReleaseKernel(world->move);
  clReleaseMemObject(world->positions);
  clReleaseMemObject(world->velocities);
  clReleaseCommandQueue(world->queue);
  clReleaseContext(world->context);
}

static void push_particles(lua_State *L, const World *world, cl_mem mem) {
  lunacl_push_array(L, &(lunacl_array){world->queue, mem, 0, "float32", 2, {PARTICLES, 2}});
}

/* Anything here may raise a Lua error, so it runs within lua_pcall. */
static int simulate(lua_State *L) {
  const World *world = lua_touserdata(L, 1);
  luaL_openlibs(L);
  lunacl_preload(L);
  lunacl_use_queue(L, world->queue);
  if (luaL_loadfile(L, world->script) != LUA_OK) return lua_error(L);
  push_particles(L, world, world->positions);
  push_particles(L, world, world->velocities);
  lua_call(L, 2, 1); /* the script gives the function to call each frame */
  for (int frame = 0; frame < FRAMES; frame++) {
    lua_pushvalue(L, -1);
    lua_pushnumber(L, frame_time);
    lua_call(L, 1, 0);
    /* One queue orders the script's work and ours, so nothing waits. */
    check(clEnqueueNDRangeKernel(world->queue, world->move, 1, NULL, &(size_t){PARTICLES}, NULL, 0,
                                 NULL, NULL),
          "move the particles");
  }
  return 0;
}

static void report(const World *world) {
  static float positions[PARTICLES][2];
  check(clEnqueueReadBuffer(world->queue, world->positions, CL_TRUE, 0, sizeof positions, positions,
                            0, NULL, NULL),
        "read the positions");
  double x = 0, y = 0;
  for (int i = 0; i < PARTICLES; i++) {
    x += positions[i][0] / (double)PARTICLES;
    y += positions[i][1] / (double)PARTICLES;
  }
  printf("after %d frames the swarm is at %.1f, %.1f\n", FRAMES, x, y);
}

int main(int argc, char **argv) {
  World world = world_open(argc > 1 ? argv[1] : "step.lua");
  lua_State *L = luaL_newstate();
  lua_pushcfunction(L, simulate);
  lua_pushlightuserdata(L, &world);
  int status = lua_pcall(L, 1, 0, 0);
  if (status != LUA_OK) (void)fprintf(stderr, "%s\n", lua_tostring(L, -1));
  lua_close(L);
  if (status == LUA_OK) report(&world);
  world_close(&world);
  return status != LUA_OK;
}
