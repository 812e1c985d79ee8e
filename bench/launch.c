/* Tiny launches from C, which show what the driver alone costs. It is a Lua module so that it can
   take turns with lunacl on one queue: a CPU driver's launch time depends on where its threads
   happen to run. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <lauxlib.h>

/* (queue, kernel, buffer, work-items, repeats, whether to ask for events), the first three as
 * handles */
static int l_launch(lua_State *L) {
  cl_command_queue queue = lua_touserdata(L, 1);
  cl_kernel kernel = lua_touserdata(L, 2);
  cl_mem buffer = lua_touserdata(L, 3);
  size_t size = (size_t)luaL_checkinteger(L, 4);
  for (lua_Integer left = luaL_checkinteger(L, 5); left > 0; left--) {
    cl_event event = NULL, *wanted = lua_toboolean(L, 6) ? &event : NULL;
    clSetKernelArg(kernel, 0, sizeof(float), &(float){2});
    clSetKernelArg(kernel, 1, sizeof(cl_mem), &buffer);
    if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, wanted) != CL_SUCCESS)
      return luaL_error(L, "the launch failed");
    if (event) clReleaseEvent(event);
  }
  return 0;
}

__attribute__((visibility("default"))) int luaopen_bench_launch(lua_State *L) {
  lua_pushcfunction(L, l_launch);
  return 1;
}
