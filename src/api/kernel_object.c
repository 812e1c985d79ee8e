#include "api/kernel_object.h"

#include <string.h>

#include "api/argument.h"
#include "api/kernel_launch.h"
#include "api/range.h"
#include "base/fields.h"
#include "base/printable.h"
#include "runtime/program.h"

static cl_int query(void *self, cl_uint name, size_t size, void *value, size_t *needed) {
  return cl.GetKernelInfo(((Kernel *)self)->handle, name, size, value, needed);
}

static cl_int query_group(void *self, cl_uint name, size_t size, void *value, size_t *needed) {
  Kernel *kernel = self;
  return cl.GetKernelWorkGroupInfo(kernel->handle, kernel->default_queue.queue->device, name, size,
                                   value, needed);
}

static void push_own_name(lua_State *L, void *self) {
  info_push(L, query, self, &(InfoField)INFO(CL_KERNEL_, FUNCTION_NAME, STRING));
  const char *name = lua_tostring(L, -1);
  if (!name || strncmp(name, BUILTIN_PREFIX, strlen(BUILTIN_PREFIX)) != 0) return;
  lua_pushstring(L, name + strlen(BUILTIN_PREFIX));
  lua_remove(L, -2);
}

static void push_context(lua_State *L, void *self) {
  context_push(L, ((Kernel *)self)->default_queue.queue->context);
}

static void push_program(lua_State *L, void *self) {
  cl_program program = NULL;
  check_status(L, query(self, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL),
               "find the kernel's program");
  program_push(L, program, &((Kernel *)self)->default_queue);
}

static const char *address_space(const Parameter *parameter) {
  if (parameter->declared == LOCAL_POINTER) return "local";
  if (parameter->is_constant) return "constant";
  return parameter->declared == GLOBAL_POINTER || parameter->declared == IMAGE ? "global"
                                                                               : "private";
}

static void push_parameters(lua_State *L, void *self) {
  const Kernel *kernel = self;
  lua_newtable(L);
  printable_set(L);
  for (int place = 0; place < kernel->count; place++) {
    const Parameter each = kernel->parameters[place];
    lua_newtable(L);
    printable_set(L);
    if (each.declared != UNDECLARED) {
      bool is_pointer = each.declared == GLOBAL_POINTER || each.declared == LOCAL_POINTER;
      field_set_string(L, "name", each.name);
      lua_pushfstring(L, "%s%s", each.type, is_pointer ? "*" : "");
      lua_setfield(L, -2, "type");
      field_set_string(L, "address_space", address_space(&each));
      if (each.dtype) field_set_string(L, "dtype", each.dtype->name);
    }
    lua_rawseti(L, -2, place + 1);
  }
}

static void push_sub_group_query(lua_State *L, const Kernel *kernel, cl_uint name, size_t size,
                                 const size_t *group) {
  cl_device_id device = kernel->default_queue.queue->device;
  size_t answer = 0;
  cl_uint most = 0;
  if (OFFERS(device_platform_version(device), 210, GetKernelSubGroupInfo))
    cl.GetDeviceInfo(device, CL_DEVICE_MAX_NUM_SUB_GROUPS, sizeof most, &most, NULL);
  if (most > 0 && cl.GetKernelSubGroupInfo(kernel->handle, device, name, size, group, sizeof answer,
                                           &answer, NULL) == CL_SUCCESS)
    lua_pushinteger(L, (lua_Integer)answer);
  else
    lua_pushnil(L);
}

static void push_max_num_sub_groups(lua_State *L, void *self) {
  push_sub_group_query(L, self, CL_KERNEL_MAX_NUM_SUB_GROUPS, 0, NULL);
}

static void push_compile_num_sub_groups(lua_State *L, void *self) {
  push_sub_group_query(L, self, CL_KERNEL_COMPILE_NUM_SUB_GROUPS, 0, NULL);
}

/* (kernel, group) gives the largest size of a sub-group, and their count. */
static int l_sub_groups(lua_State *L) {
  check_arity(L, "sub_groups", 2);
  lua_settop(L, 2);
  Range group = range_check(L, 2, kernel_check(L, 1)->name);
  const Kernel *kernel = kernel_check(L, 1);
  if (group.is_empty) fail(L, "sub_groups: a group cannot be empty");
  size_t size = group.dimensions * sizeof(size_t);
  push_sub_group_query(L, kernel, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, size, group.global);
  push_sub_group_query(L, kernel, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, size, group.global);
  return 2;
}

static const Field fields[] = {{"context", push_context},
                               {"program", push_program},
                               {"name", push_own_name},
                               {"parameters", push_parameters},
                               {"max_num_sub_groups", push_max_num_sub_groups},
                               {"compile_num_sub_groups", push_compile_num_sub_groups},
                               {NULL, NULL}};

static const InfoField info[] = {INFO(CL_KERNEL_, FUNCTION_NAME, STRING),
                                 INFO(CL_KERNEL_, NUM_ARGS, UINT),
                                 INFO(CL_KERNEL_, ATTRIBUTES, STRING),
                                 INFO(CL_KERNEL_, REFERENCE_COUNT, UINT),
                                 {NULL, 0, 0, NULL}};

static const InfoField group_info[] = {INFO(CL_KERNEL_, WORK_GROUP_SIZE, SIZE),
                                       INFO(CL_KERNEL_, COMPILE_WORK_GROUP_SIZE, SIZES),
                                       INFO(CL_KERNEL_, PREFERRED_WORK_GROUP_SIZE_MULTIPLE, SIZE),
                                       INFO(CL_KERNEL_, LOCAL_MEM_SIZE, ULONG),
                                       INFO(CL_KERNEL_, PRIVATE_MEM_SIZE, ULONG),
                                       {NULL, 0, 0, NULL}};

static const luaL_Reg methods[] = {{"set_args", l_kernel_set_args}, {"set_arg", l_kernel_set_arg},
                                   {"enqueue", l_kernel_enqueue},   {"clone", l_kernel_clone},
                                   {"sub_groups", l_sub_groups},    {NULL, NULL}};

static const luaL_Reg metamethods[] = {{"__call", l_kernel_call}, {NULL, NULL}};

static const Interface kernel_interface = {.fields = fields,
                                           .push_handle = object_push_identity,
                                           .info = {{query, info}, {query_group, group_info}},
                                           .methods = methods,
                                           .metamethods = metamethods};

void kernel_object_open(lua_State *L) {
  object_register(L, &kernel_kind, &kernel_interface);
}
