#include "runtime/device.h"

#include <CL/cl_ext.h>

#include "base/printable.h"
#include "base/quirks.h"
#include "runtime/device_info.h"
#include "runtime/runtime.h"

static void *handle_of(void *self) {
  return *(void **)self;
}

static cl_int query_platform(void *self, cl_uint name, size_t size, void *value, size_t *needed) {
  return cl.GetPlatformInfo(handle_of(self), name, size, value, needed);
}

static const Kind platform_kind = {
    .name = "platform", .size = sizeof(cl_platform_id), .identity = handle_of};

static const Interface platform_interface = {.push_handle = object_push_identity,
                                             .info = {{query_platform, platform_info}}};

void platform_push(lua_State *L, cl_platform_id platform) {
  *(cl_platform_id *)object_new(L, &platform_kind) = platform;
}

static cl_device_id parent_of(cl_device_id device) {
  cl_device_id parent = NULL;
  if (OFFERS(device_platform_version(device), 120, RetainDevice) && cl.ReleaseDevice)
    cl.GetDeviceInfo(device, CL_DEVICE_PARENT_DEVICE, sizeof(cl_device_id), &parent, NULL);
  return parent;
}

void device_retain(cl_device_id device) {
  if (parent_of(device)) cl.RetainDevice(device);
}

void device_release(cl_device_id device) {
  if (parent_of(device)) cl.ReleaseDevice(device);
}

static void drop_device(void *self) {
  if (handle_of(self)) device_release(handle_of(self));
}

static cl_int query_device(void *self, cl_uint name, size_t size, void *value, size_t *needed) {
  return cl.GetDeviceInfo(handle_of(self), name, size, value, needed);
}

static void push_device_platform(lua_State *L, void *self) {
  cl_platform_id platform = NULL;
  check_status(L, query_device(self, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL),
               "find the device's platform");
  platform_push(L, platform);
}

static void push_parent_device(lua_State *L, void *self) {
  cl_device_id parent = parent_of(handle_of(self));
  if (parent)
    device_push(L, parent);
  else
    lua_pushnil(L);
}

static const Field device_fields[] = {
    {"platform", push_device_platform}, {"parent_device", push_parent_device}, {NULL, NULL}};

static const Kind device_kind = {
    .name = "device", .size = sizeof(cl_device_id), .drop = drop_device, .identity = handle_of};

static const Interface device_interface = {.fields = device_fields,
                                           .push_handle = object_push_identity,
                                           .info = {{query_device, device_info}}};

void device_push(lua_State *L, cl_device_id device) {
  *(cl_device_id *)object_new(L, &device_kind) = device;
  device_retain(device);
}

cl_device_id device_check(lua_State *L, int index) {
  return handle_of(object_check(L, index, &device_kind));
}

static int l_platforms(lua_State *L) {
  check_arity(L, "platforms", 0);
  runtime_load_opencl(L);
  cl_uint count = 0;
  os_save_signals();
  cl_int status = cl.GetPlatformIDs(0, NULL, &count);
  os_restore_signals();
  if (status == CL_PLATFORM_NOT_FOUND_KHR) count = 0, status = CL_SUCCESS;
  check_status(L, status, "list the OpenCL platforms");
  cl_platform_id *platforms = lua_newuserdatauv(L, count * sizeof(cl_platform_id), 0);
  if (count) check_status(L, cl.GetPlatformIDs(count, platforms, NULL), "list the platforms");
  lua_newtable(L);
  printable_set(L);
  for (cl_uint i = 0; i < count; i++) {
    platform_push(L, platforms[i]);
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

/* A platform that cannot list its devices has none: it must not hide the other platforms'. */
static int l_devices(lua_State *L) {
  cl_platform_id platform = handle_of(object_check(L, 1, &platform_kind));
  cl_uint count = 0;
  os_save_signals();
  if (cl.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count) != CL_SUCCESS) count = 0;
  os_restore_signals();
  cl_device_id *devices = lua_newuserdatauv(L, count * sizeof(cl_device_id), 0);
  if (count && cl.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices, NULL) != CL_SUCCESS)
    count = 0;
  lua_newtable(L);
  printable_set(L);
  for (cl_uint i = 0; i < count; i++) {
    device_push(L, devices[i]);
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

/* (device, is it by counts, a list of counts) */
static int l_partition(lua_State *L) {
  cl_device_id device = device_check(L, 1);
  REQUIRE(L, device_platform_version(device), 120, CreateSubDevices);
  size_t length = lua_rawlen(L, 3);
  cl_device_partition_property *request = lua_newuserdatauv(L, (length + 3) * sizeof *request, 0);
  request[0] = lua_toboolean(L, 2) ? CL_DEVICE_PARTITION_BY_COUNTS : CL_DEVICE_PARTITION_EQUALLY;
  for (size_t i = 1; i <= length + 2; i++) {
    lua_rawgeti(L, 3, (lua_Integer)i);
    request[i] = (cl_device_partition_property)lua_tointeger(L, -1);
    lua_pop(L, 1);
  }
  cl_uint count = 0;
  check_status(L, cl.CreateSubDevices(device, request, 0, NULL, &count), "partition the device");
  cl_device_id *parts = lua_newuserdatauv(L, count * sizeof(cl_device_id), 0);
  lua_newtable(L);
  printable_set(L);
  for (cl_uint i = 0; i < count; i++) {
    object_new(L, &device_kind);
    lua_rawseti(L, -2, i + 1);
  }
  check_status(L, cl.CreateSubDevices(device, request, count, parts, NULL), "partition the device");
  for (cl_uint i = 0; i < count; i++) {
    lua_rawgeti(L, -1, i + 1);
    *(cl_device_id *)object_check(L, -1, &device_kind) = parts[i];
    lua_pop(L, 1);
  }
  return 1;
}

static int l_version(lua_State *L) {
  lua_pushinteger(L, device_platform_version(device_check(L, 1)));
  return 1;
}

/* (device, name of a quirk) */
static int l_has_quirk(lua_State *L) {
  lua_pushboolean(L, device_has_quirk(device_check(L, 1), quirk_check(L, 2)));
  return 1;
}

void device_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"platforms", l_platforms}, {"devices", l_devices},
                                       {"partition", l_partition}, {"platform_version", l_version},
                                       {"has_quirk", l_has_quirk}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  object_register(L, &platform_kind, &platform_interface);
  object_register(L, &device_kind, &device_interface);
}
