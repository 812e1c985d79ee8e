/* A Lua module that wraps clFFT: fft.forward(a) and fft.inverse(a) transform a complex array of up
   to three axes in place, and give the event. It links with no part of lunacl.

     cc -shared -fPIC fft.c -o fft.so $(pkg-config --cflags lunacl) $(pkg-config --libs clFFT
   OpenCL) */
#include <lunacl.h>

#include <clFFT.h>
#include <string.h>

/* clFFT counts axes from the innermost. */
static clfftStatus make_plan(const lunacl_array *array, clfftPlanHandle *plan) {
  size_t lengths[3];
  for (int axis = 0; axis < array->ndim; axis++)
    lengths[axis] = array->shape[array->ndim - 1 - axis];
  cl_context context = NULL;
  clGetCommandQueueInfo(array->queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
  return clfftCreateDefaultPlan(plan, context, (clfftDim)array->ndim, lengths);
}

static int transform(lua_State *L, clfftDirection direction) {
  lunacl_array array;
  lunacl_check_array(L, 1, &array);
  luaL_argcheck(L, strcmp(array.dtype, "complex64") == 0, 1, "expected an array of complex64");
  luaL_argcheck(L, array.ndim >= 1 && array.ndim <= 3, 1, "expected 1 to 3 axes");
  luaL_argcheck(L, array.offset == 0, 1, "clFFT takes no offset; pass a :copy() of this view");
  clfftPlanHandle plan = 0;
  cl_event event = NULL;
  clfftStatus status = make_plan(&array, &plan);
  if (status == CLFFT_SUCCESS) {
    status = clfftEnqueueTransform(plan, direction, 1, &array.queue, 0, NULL, &event, &array.mem,
                                   NULL, NULL);
    clfftDestroyPlan(&plan);
  }
  if (status != CLFFT_SUCCESS)
    return luaL_error(L, "clFFT failed with status %d; lengths may have only the factors 2 to 13",
                      (int)status);
  lunacl_push_event(L, event);
  clReleaseEvent(event);
  return 1;
}

static int forward(lua_State *L) {
  return transform(L, CLFFT_FORWARD);
}

static int inverse(lua_State *L) {
  return transform(L, CLFFT_BACKWARD);
}

static int tear_down(lua_State *L) {
  (void)L;
  clfftTeardown();
  return 0;
}

int luaopen_fft(lua_State *L) {
  static const luaL_Reg functions[] = {{"forward", forward}, {"inverse", inverse}, {NULL, NULL}};
  clfftSetupData setup = {clfftVersionMajor, clfftVersionMinor, clfftVersionPatch, 0};
  if (clfftSetup(&setup) != CLFFT_SUCCESS) return luaL_error(L, "cannot set up clFFT");
  luaL_newlib(L, functions);
  lua_newtable(L);
  lua_pushcfunction(L, tear_down);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  return 1;
}
