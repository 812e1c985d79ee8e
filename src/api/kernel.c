#include "api/kernel.h"

#include <stdlib.h>
#include <string.h>

#include "api/argument.h"
#include "api/kernel_launch.h"
#include "base/text.h"
#include "runtime/program.h"

static void drop(void *self) {
  Kernel *kernel = self;
  for (int place = 0; place < kernel->count; place++) parameter_clear(&kernel->parameters[place]);
  free(kernel->parameters);
  speed_clear(&kernel->speed);
  if (!kernel->handle) return;
  cl.ReleaseKernel(kernel->handle);
  kernel->home.queue->state->stats.objects--;
  queue_release(kernel->home.queue);
}

static void *identity(void *self) {
  return ((Kernel *)self)->handle;
}

static cl_int query(void *self, cl_uint name, size_t size, void *value, size_t *needed) {
  return cl.GetKernelInfo(identity(self), name, size, value, needed);
}

static cl_int query_group(void *self, cl_uint name, size_t size, void *value, size_t *needed) {
  Kernel *kernel = self;
  return cl.GetKernelWorkGroupInfo(kernel->handle, kernel->home.queue->device, name, size, value,
                                   needed);
}

/* PoCL puts this before the name of a kernel that is also a built-in function's, such as `dot`. */
#define RENAMED "_cl_"

static void push_own_name(lua_State *L, void *self) {
  info_push(L, query, self, &(InfoField)INFO(CL_KERNEL_, FUNCTION_NAME, STRING));
  const char *name = lua_tostring(L, -1);
  if (!name || strncmp(name, RENAMED, strlen(RENAMED)) != 0) return;
  lua_pushstring(L, name + strlen(RENAMED));
  lua_remove(L, -2);
}

static void push_handle(lua_State *L, void *self) {
  lua_pushlightuserdata(L, identity(self));
}

static void push_context(lua_State *L, void *self) {
  context_push(L, ((Kernel *)self)->home.queue->context);
}

static void push_program(lua_State *L, void *self) {
  cl_program program = NULL;
  check_status(L, query(self, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL),
               "find the kernel's program");
  program_push(L, program, &((Kernel *)self)->home);
}

static const Field fields[] = {{"handle", push_handle},
                               {"context", push_context},
                               {"program", push_program},
                               {"name", push_own_name},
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

static const luaL_Reg methods[] = {{"set_args", l_kernel_set_args},
                                   {"set_arg", l_kernel_set_arg},
                                   {"enqueue", l_kernel_enqueue},
                                   {NULL, NULL}};

static const luaL_Reg metamethods[] = {{"__call", l_kernel_call}, {NULL, NULL}};

static const Kind kernel_kind = {.name = "kernel",
                                 .size = sizeof(Kernel),
                                 .drop = drop,
                                 .identity = identity,
                                 .fields = fields,
                                 .info = {{query, info}, {query_group, group_info}},
                                 .methods = methods,
                                 .metamethods = metamethods};

Kernel *kernel_check(lua_State *L, int index) {
  return object_check(L, index, &kernel_kind);
}

static void adopt(Kernel *kernel, cl_kernel handle, const Home *home) {
  kernel->handle = handle;
  kernel->home = (Home){queue_retain(home->queue), home->chosen};
  home->queue->state->stats.objects++;
}

void kernel_push_handle(lua_State *L, cl_kernel handle, const Home *home) {
  Kernel *kernel = object_new(L, &kernel_kind);
  check_status(L, cl.RetainKernel(handle), "use the kernel");
  adopt(kernel, handle, home);
  if (query(kernel, CL_KERNEL_FUNCTION_NAME, sizeof kernel->name, kernel->name, NULL) != CL_SUCCESS)
    kernel->name[0] = '\0';
}

/* (program, name) gives a kernel that still needs `declare`, or nothing if there is none. */
static int l_kernel(lua_State *L) {
  Program *program = program_check(L, 1);
  const char *name = luaL_checkstring(L, 2);
  const char *renamed = lua_pushfstring(L, RENAMED "%s", name);
  Kernel *kernel = object_new(L, &kernel_kind);
  cl_int status = CL_SUCCESS;
  cl_kernel handle = cl.CreateKernel(program->handle, name, &status);
  if (status == CL_INVALID_KERNEL_NAME) handle = cl.CreateKernel(program->handle, renamed, &status);
  if (status == CL_INVALID_KERNEL_NAME) return 0;
  check_status(L, status, "create the kernel");
  adopt(kernel, handle, &program->home);
  text_copy(kernel->name, sizeof kernel->name, name);
  return 1;
}

typedef struct {
  cl_kernel kernel;
  cl_uint place;
} ParameterPlace;

static cl_int query_parameter(void *self, cl_uint name, size_t size, void *value, size_t *needed) {
  const ParameterPlace *parameter = self;
  return cl.GetKernelArgInfo(parameter->kernel, parameter->place, name, size, value, needed);
}

/* (kernel) gives what the driver says of each parameter; the tables are empty if it is silent. */
static int l_parameter_info(lua_State *L) {
  static const Constant spaces[] = {CONSTANT(CL_KERNEL_ARG_ADDRESS_, GLOBAL),
                                    CONSTANT(CL_KERNEL_ARG_ADDRESS_, LOCAL),
                                    CONSTANT(CL_KERNEL_ARG_ADDRESS_, CONSTANT),
                                    CONSTANT(CL_KERNEL_ARG_ADDRESS_, PRIVATE),
                                    {NULL, 0}};
  static const Constant constness[] = {CONSTANT(CL_KERNEL_ARG_TYPE_, CONST), {NULL, 0}};
  static const Constant accesses[] = {CONSTANT(CL_KERNEL_ARG_ACCESS_, READ_ONLY),
                                      CONSTANT(CL_KERNEL_ARG_ACCESS_, WRITE_ONLY),
                                      CONSTANT(CL_KERNEL_ARG_ACCESS_, READ_WRITE),
                                      CONSTANT(CL_KERNEL_ARG_ACCESS_, NONE),
                                      {NULL, 0}};
  static const InfoField questions[] = {
      INFO_NAMED(CL_KERNEL_ARG_, ACCESS_QUALIFIER, ENUM, accesses),
      INFO(CL_KERNEL_ARG_, NAME, STRING), INFO(CL_KERNEL_ARG_, TYPE_NAME, STRING),
      INFO_NAMED(CL_KERNEL_ARG_, ADDRESS_QUALIFIER, ENUM, spaces),
      INFO_NAMED(CL_KERNEL_ARG_, TYPE_QUALIFIER, FLAG, constness)};
  Kernel *kernel = kernel_check(L, 1);
  cl_uint count = 0;
  check_status(L, query(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL),
               "count the kernel's parameters");
  bool can_ask = OFFERS(kernel->home.queue->context->version, 120, GetKernelArgInfo);
  lua_newtable(L);
  for (cl_uint place = 0; place < count; place++) {
    lua_newtable(L);
    for (size_t i = 0; can_ask && i < COUNT_OF(questions); i++) {
      push_name(L, questions[i].name);
      info_push(L, query_parameter, &(ParameterPlace){kernel->handle, place}, &questions[i]);
      lua_rawset(L, -3);
    }
    lua_rawseti(L, -2, place + 1);
  }
  return 1;
}

static void read_text(lua_State *L, const char *key, char *text, size_t capacity) {
  lua_getfield(L, -1, key);
  text_copy(text, capacity, luaL_checkstring(L, -1));
  lua_pop(L, 1);
}

/* (kernel, {{name, type, dtype, passing, is_const}...}) */
static int l_declare(lua_State *L) {
  static const char *const passings[] = {"value",   "global",     "local", "image",
                                         "sampler", "undeclared", NULL};
  Kernel *kernel = kernel_check(L, 1);
  luaL_argcheck(L, !kernel->parameters, 1, "declared already");
  size_t count = lua_rawlen(L, 2);
  kernel->parameters = calloc(count + 1, sizeof(Parameter));
  if (!kernel->parameters) fail(L, "not enough memory");
  kernel->count = (int)count;
  for (int place = 0; place < kernel->count; place++) {
    Parameter *parameter = &kernel->parameters[place];
    lua_rawgeti(L, 2, place + 1);
    read_text(L, "name", parameter->name, sizeof parameter->name);
    read_text(L, "type", parameter->type, sizeof parameter->type);
    if (lua_getfield(L, -1, "dtype") != LUA_TNIL) parameter->dtype = dtype_check(L, -1);
    lua_getfield(L, -2, "passing");
    parameter->declared = parameter->passing = (Passing)luaL_checkoption(L, -1, NULL, passings);
    lua_getfield(L, -3, "is_const");
    parameter->is_const = lua_toboolean(L, -1);
    lua_pop(L, 4);
  }
  return 0;
}

void kernel_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"kernel", l_kernel},
                                       {"parameter_info", l_parameter_info},
                                       {"declare", l_declare},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  object_register(L, &kernel_kind);
}
