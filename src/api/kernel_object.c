#include "api/kernel_object.h"

#include <string.h>

#include "api/argument.h"
#include "api/kernel_launch.h"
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

static const Field fields[] = {
    {"context", push_context}, {"program", push_program}, {"name", push_own_name}, {NULL, NULL}};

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

static const luaL_Reg methods[] = {{"set_args", l_kernel_set_args},
                                   {"set_arg", l_kernel_set_arg},
                                   {"enqueue", l_kernel_enqueue},
                                   {NULL, NULL}};

static const luaL_Reg metamethods[] = {{"__call", l_kernel_call}, {NULL, NULL}};

static const Interface kernel_interface = {.fields = fields,
                                           .push_handle = object_push_identity,
                                           .info = {{query, info}, {query_group, group_info}},
                                           .methods = methods,
                                           .metamethods = metamethods};

void kernel_object_open(lua_State *L) {
  object_register(L, &kernel_kind, &kernel_interface);
}
