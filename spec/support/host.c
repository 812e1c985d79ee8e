/* A host of liblunacl.a for spec/embedding_spec.lua: host SCRIPT [threads STATES | starve STEP].

   Each state lacks io, os and debug. The script gets the functions below, which work on the host's
   own queue and buffer. Afterwards the host's reference counts must be as it left them. */
#define CL_TARGET_OPENCL_VERSION 120
#include <lualib.h>
#include <lunacl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 4, COUNT = 1024, OPEN_AT_ONCE = 3 };

typedef struct {
  cl_command_queue queue;
  cl_mem mem;
  cl_event last_fill;
  long grants; /* allocations until the first refusal; below 0, never */
  int memory_out, failures;
} Host;

static cl_device_id device;
static cl_context context;
static const char *script;
static int states_each = 1;

static Host *host_of(lua_State *L) {
  void *host = NULL;
  lua_getallocf(L, &host);
  return host;
}

static void *allocate(void *data, void *block, size_t former, size_t size) {
  Host *host = data;
  if (size == 0) {
    free(block);
    return NULL;
  }
  if (host->grants == 0 && (!block || size > former)) return NULL;
  if (host->grants > 0) host->grants--;
  return realloc(block, size);
}

static lua_State *new_state(Host *host) {
#if LUA_VERSION_NUM >= 505
  return lua_newstate(allocate, host, 0);
#else
  return lua_newstate(allocate, host);
#endif
}

/* (dtype, offset, extents...) */
static int l_array(lua_State *L) {
  lunacl_array array = {host_of(L)->queue,      host_of(L)->mem,   (size_t)luaL_checkinteger(L, 2),
                        luaL_checkstring(L, 1), lua_gettop(L) - 2, {0}};
  for (int axis = 0; axis < array.ndim && axis < 8; axis++)
    array.shape[axis] = (size_t)luaL_checkinteger(L, 3 + axis);
  lunacl_push_array(L, &array);
  return 1;
}

/* (array, integer, event to wait for or nil) fills the array, and gives the event and a summary. */
static int l_fill(lua_State *L) {
  lunacl_array array;
  lunacl_check_array(L, 1, &array);
  int value = (int)luaL_checkinteger(L, 2);
  cl_event after = lua_isnoneornil(L, 3) ? NULL : lunacl_check_event(L, 3);
  cl_event *event = &host_of(L)->last_fill;
  if (*event) clReleaseEvent(*event);
  clEnqueueFillBuffer(array.queue, array.mem, &value, sizeof value, array.offset,
                      array.shape[0] * sizeof value, after ? 1 : 0, after ? &after : NULL, event);
  lunacl_push_event(L, *event);
  lua_pushfstring(L, "%s %d %I", array.dtype, array.ndim, (lua_Integer)array.offset);
  return 2;
}

/* (index from 1) reads an int of the host's buffer. */
static int l_peek(lua_State *L) {
  int value = 0;
  size_t offset = ((size_t)luaL_checkinteger(L, 1) - 1) * sizeof value;
  clEnqueueReadBuffer(host_of(L)->queue, host_of(L)->mem, CL_TRUE, offset, sizeof value, &value, 0,
                      NULL, NULL);
  lua_pushinteger(L, value);
  return 1;
}

static _Thread_local int memory[3];
static _Thread_local Host *lender;

static void take_back(void *data) {
  lender->memory_out -= data == memory;
}

static int l_memory(lua_State *L) {
  memcpy(memory, (int[]){7, 8, 9}, sizeof memory);
  lender = host_of(L);
  lunacl_push_host(L, memory, "int32", 3, take_back);
  lender->memory_out++;
  return 1;
}

static void count_down(void *count) {
  --*(int *)count;
}

/* Lends a mebibyte that must not be touched, and also gives how many loans are out. */
static int l_frame(lua_State *L) {
  enum { MEBIBYTE = 1 << 20 };
  static _Thread_local int loans;
  lunacl_push_host(L, &loans, "uint8", MEBIBYTE, count_down);
  lua_pushinteger(L, ++loans);
  return 2;
}

/* (kind, object) takes the handle out, and pushes it again. */
static int l_again(lua_State *L) {
  const char *name = luaL_checkstring(L, 1);
#define AGAIN(kind) \
  if (strcmp(name, #kind) == 0) lunacl_push_##kind(L, lunacl_check_##kind(L, -1));
  AGAIN(device)
  AGAIN(context)
  AGAIN(queue)
  AGAIN(buffer)
  AGAIN(image)
  AGAIN(program)
  AGAIN(kernel)
  AGAIN(event)
  return 1;
}

static int run_script(lua_State *L) {
  static const luaL_Reg libraries[] = {{"_G", luaopen_base},       {"package", luaopen_package},
                                       {"string", luaopen_string}, {"table", luaopen_table},
                                       {"math", luaopen_math},     {NULL, NULL}};
  static const luaL_Reg functions[] = {{"array", l_array},   {"fill", l_fill},   {"peek", l_peek},
                                       {"memory", l_memory}, {"again", l_again}, {"frame", l_frame},
                                       {NULL, NULL}};
  for (const luaL_Reg *library = libraries; library->name; library++)
    luaL_requiref(L, library->name, library->func, 1);
  lunacl_preload(L);
  if (luaL_dostring(L, "package.path, package.cpath = '', ''")) return lua_error(L);
  lunacl_use_queue(L, host_of(L)->queue);
  if (luaL_loadbuffer(L, script, strlen(script), "=script") != LUA_OK) return lua_error(L);
  luaL_newlib(L, functions);
  lua_call(L, 1, 0);
  return 0;
}

static int run_in(lua_State *L) {
  lua_settop(L, 0);
  lua_pushcfunction(L, run_script);
  return lua_pcall(L, 0, 0, 0);
}

static void expect_success(lua_State *L) {
  if (run_in(L) == LUA_OK) return;
  puts(lua_tostring(L, -1));
  host_of(L)->failures++;
}

static Host host_open(void) {
  return (Host){.queue = clCreateCommandQueue(context, device, 0, NULL),
                .mem = clCreateBuffer(context, 0, COUNT * sizeof(int), NULL, NULL),
                .grants = -1};
}

static cl_uint references(const Host *host) {
  cl_uint of_queue = 0, of_mem = 0;
  clGetCommandQueueInfo(host->queue, CL_QUEUE_REFERENCE_COUNT, sizeof of_queue, &of_queue, NULL);
  clGetMemObjectInfo(host->mem, CL_MEM_REFERENCE_COUNT, sizeof of_mem, &of_mem, NULL);
  return of_queue + of_mem;
}

static int host_close(Host *host) {
  if (host->last_fill) clReleaseEvent(host->last_fill);
  /* Drivers keep a buffer's last command, and with it that command's queue. */
  int value = 0;
  clEnqueueWriteBuffer(host->queue, host->mem, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL);
  Host unused = host_open();
  clEnqueueWriteBuffer(unused.queue, unused.mem, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL);
  for (int tries = 0; tries < 200 && references(host) != references(&unused); tries++)
    usleep(10000);
  if (references(host) != references(&unused) || host->memory_out != 0) {
    printf("left over: %u references for %u, and %d loans\n", references(host), references(&unused),
           host->memory_out);
    host->failures++;
  }
  const Host *both[] = {host, &unused};
  for (int i = 0; i < 2; i++) {
    clReleaseMemObject(both[i]->mem);
    clReleaseCommandQueue(both[i]->queue);
  }
  return host->failures;
}

/* A few states are open at a time, and close in no fixed order. */
static void *use_states(void *failures) {
  Host host = host_open();
  lua_State *open[OPEN_AT_ONCE] = {NULL};
  for (int i = 0; i < states_each; i++) {
    lua_State **slot = &open[i * i / 2 % OPEN_AT_ONCE];
    if (*slot) lua_close(*slot);
    *slot = new_state(&host);
    expect_success(*slot);
  }
  for (int i = 0; i < OPEN_AT_ONCE; i++)
    if (open[i]) lua_close(open[i]);
  *(int *)failures = host_close(&host);
  return NULL;
}

/* Refuses all memory from ever later allocations on; with memory back, the same state must work. */
static int starve(long step) {
  Host host = host_open();
  int refusals = 0;
  for (long grants = 0, is_enough = 0; !is_enough; grants += step) {
    lua_State *L = new_state(&host);
    host.grants = grants;
    is_enough = run_in(L) == LUA_OK;
    refusals += !is_enough;
    host.grants = -1;
    expect_success(L);
    host.grants = 0;
    lua_close(L);
    host.grants = -1;
  }
  printf("%s\n", refusals > 10 ? "survived" : "too few refusals");
  return host_close(&host);
}

int main(int argc, char **argv) {
  cl_platform_id platform = NULL;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  script = argv[1];
  int failures[THREADS] = {0}, total = 0;
  long count = argc > 3 ? strtol(argv[3], NULL, 10) : 1;
  if (argc > 3 && strcmp(argv[2], "starve") == 0) {
    total = starve(count);
  } else if (argc > 3) {
    pthread_t threads[THREADS];
    states_each = (int)count;
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, use_states, &failures[i]);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  } else {
    use_states(&total);
  }
  for (int i = 0; i < THREADS; i++) total += failures[i];
  clReleaseContext(context);
  return total > 0;
}
