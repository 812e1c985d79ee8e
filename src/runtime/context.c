#include "runtime/context.h"

#include <stdlib.h>

#include "base/printable.h"
#include "runtime/device.h"

Context *context_retain(Context *context) {
  context->refs++;
  return context;
}

static void release_staging_buffer(Context *context) {
  if (!context->staging) return;
  cl_command_queue queue =
      context->staged ? cl.CreateCommandQueue(context->handle, context->devices[0], 0, NULL) : NULL;
  if (queue) {
    cl.EnqueueUnmapMemObject(queue, context->staging, context->staged, 0, NULL, NULL);
    cl.Finish(queue);
    cl.ReleaseCommandQueue(queue);
  }
  cl.ReleaseMemObject(context->staging);
}

void context_release(Context *context) {
  if (!context || --context->refs > 0) return;
  Runtime *runtime = context->runtime;
  Context **link = &runtime->contexts;
  while (*link != context) link = &(*link)->next;
  *link = context->next;
  luaL_unref(runtime->keeper, LUA_REGISTRYINDEX, context->device_caches);
  pool_trim(&context->pool);
  while (context->pool.draining) pool_forget_drained(&context->pool, &context->pool.draining);
  release_staging_buffer(context);
  speed_clear(&context->matmul_speed);
  if (context->on_release) context->on_release();
  cl.ReleaseContext(context->handle);
  runtime->stats.objects--;
  for (cl_uint i = 0; i < context->device_count; i++) device_release(context->devices[i]);
  free(context->devices);
  free(context);
}

static Context *context_of(void *self) {
  return *(Context **)self;
}

static void drop(void *self) {
  context_release(context_of(self));
}

static void *identity(void *self) {
  return context_of(self)->handle;
}

static cl_int query(void *self, cl_uint name, size_t size, void *value, size_t *needed) {
  return cl.GetContextInfo(context_of(self)->handle, name, size, value, needed);
}

static void push_devices(lua_State *L, void *self) {
  Context *context = context_of(self);
  lua_newtable(L);
  printable_set(L);
  for (cl_uint i = 0; i < context->device_count; i++) {
    device_push(L, context->devices[i]);
    lua_rawseti(L, -2, i + 1);
  }
}

static void push_properties(lua_State *L, void *self) {
  lua_newtable(L);
  printable_set(L);
  device_push(L, context_of(self)->devices[0]);
  lua_getfield(L, -1, "platform");
  lua_setfield(L, -3, "platform");
  lua_pop(L, 1);
}

static const Field fields[] = {
    {"devices", push_devices}, {"properties", push_properties}, {NULL, NULL}};

static const InfoField info[] = {INFO(CL_CONTEXT_, NUM_DEVICES, UINT),
                                 INFO(CL_CONTEXT_, REFERENCE_COUNT, UINT),
                                 {NULL, 0, 0, NULL}};

static const Kind context_kind = {
    .name = "context", .size = sizeof(Context *), .drop = drop, .identity = identity};

static const Interface context_interface = {
    .fields = fields, .push_handle = object_push_identity, .info = {{query, info}}};

void context_push(lua_State *L, Context *context) {
  *(Context **)object_new(L, &context_kind) = context_retain(context);
}

Context *context_check(lua_State *L, int index) {
  return context_of(object_check(L, index, &context_kind));
}

/* Takes over one reference to the handle, also on failure. `given` lists the devices that it was
   made for, because of QUIRK_CONTEXT_REPORTS_PARENT_DEVICE. */
static cl_int adopt(Runtime *runtime, cl_context handle, const cl_device_id *given, size_t size,
                    Context **result) {
  cl_int status =
      given ? CL_SUCCESS : cl.GetContextInfo(handle, CL_CONTEXT_DEVICES, 0, NULL, &size);
  size_t count = size / sizeof(cl_device_id);
  Context *context = calloc(1, sizeof *context);
  cl_device_id *devices = calloc(count + 1, sizeof(cl_device_id));
  if (status == CL_SUCCESS && (!context || !devices)) status = CL_OUT_OF_HOST_MEMORY;
  if (status == CL_SUCCESS && !given)
    status = cl.GetContextInfo(handle, CL_CONTEXT_DEVICES, size, devices, NULL);
  if (status != CL_SUCCESS) {
    free(context);
    free(devices);
    cl.ReleaseContext(handle);
    return status;
  }
  for (size_t i = 0; i < count; i++) {
    if (given) devices[i] = given[i];
    device_retain(devices[i]);
  }
  context->refs = 1;
  context->runtime = runtime;
  context->handle = handle;
  context->version = device_platform_version(devices[0]);
  context->device_count = (cl_uint)count;
  context->devices = devices;
  context->device_caches = LUA_NOREF;
  pool_init(&context->pool, runtime, handle, devices, context->device_count);
  context->next = runtime->contexts;
  runtime->contexts = context;
  runtime->stats.objects++;
  *result = context;
  return CL_SUCCESS;
}

Context *context_push_handle(lua_State *L, cl_context handle) {
  Context **self = object_new(L, &context_kind);
  Runtime *runtime = runtime_of(L);
  for (Context *known = runtime->contexts; known; known = known->next)
    if (known->handle == handle) return *self = context_retain(known);
  check_status(L, cl.RetainContext(handle), "use the context");
  check_status(L, adopt(runtime, handle, NULL, 0, self), "use the context");
  return *self;
}

static void create(lua_State *L, Context **self, const cl_device_id *devices, size_t count) {
  Runtime *runtime = runtime_of(L);
  cl_platform_id platform = NULL;
  cl.GetDeviceInfo(devices[0], CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
  cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
  cl_int status = CL_SUCCESS;
  os_save_signals();
  cl_context handle = cl.CreateContext(properties, (cl_uint)count, devices, NULL, NULL, &status);
  os_restore_signals();
  check_status(L, status, "create a context");
  check_status(L, adopt(runtime, handle, devices, count * sizeof(cl_device_id), self),
               "create a context");
}

static int l_context(lua_State *L) {
  size_t count = lua_rawlen(L, 1);
  luaL_argcheck(L, count > 0, 1, "no devices");
  cl_device_id *devices = lua_newuserdatauv(L, count * sizeof(cl_device_id), 0);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, 1, (lua_Integer)i + 1);
    devices[i] = device_check(L, -1);
    lua_pop(L, 1);
  }
  create(L, object_new(L, &context_kind), devices, count);
  return 1;
}

static int l_default_context(lua_State *L) {
  cl_device_id device = device_check(L, 1);
  Context **self = object_new(L, &context_kind);
  for (Context *known = runtime_of(L)->contexts; known; known = known->next) {
    if (!known->is_default || known->devices[0] != device) continue;
    *self = context_retain(known);
    return 1;
  }
  create(L, self, &device, 1);
  (*self)->is_default = true;
  return 1;
}

void context_push_device_cache(lua_State *L, Context *context, cl_device_id device) {
  if (context->device_caches == LUA_NOREF) {
    lua_newtable(L);
    context->device_caches = luaL_ref(L, LUA_REGISTRYINDEX);
  }
  lua_rawgeti(L, LUA_REGISTRYINDEX, context->device_caches);
  if (lua_rawgetp(L, -1, device) == LUA_TNIL) {
    lua_pop(L, 1);
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, -3, device);
  }
  lua_remove(L, -2);
}

static int l_clear_device_caches(lua_State *L) {
  for (Context *context = runtime_of(L)->contexts; context; context = context->next) {
    luaL_unref(L, LUA_REGISTRYINDEX, context->device_caches);
    context->device_caches = LUA_NOREF;
  }
  return 0;
}

void context_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"context", l_context},
                                       {"default_context", l_default_context},
                                       {"clear_device_caches", l_clear_device_caches},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  object_register(L, &context_kind, &context_interface);
}
