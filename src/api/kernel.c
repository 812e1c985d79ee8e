#include "api/kernel.h"

#include <stdlib.h>
#include <string.h>

#include "base/fields.h"
#include "base/text.h"
#include "runtime/program.h"

void parameter_clear(Parameter *parameter) {
  parameter->is_set = parameter->sets_queue = parameter->is_array = false;
  parameter->local_size = 0;
  if (parameter->sampler) cl.ReleaseSampler(parameter->sampler);
  parameter->sampler = NULL;
  array_drop(&parameter->memory);
  storage_release(parameter->contiguous_copy);
  parameter->contiguous_copy = NULL;
}

bool parameter_keep_value(Parameter *parameter, const void *bytes, size_t size) {
  if (size != parameter->value_size) {
    free(parameter->value);
    parameter->value = malloc(size);
    parameter->value_size = parameter->value ? size : 0;
  }
  if (parameter->value) memcpy(parameter->value, bytes, size);
  return parameter->value != NULL;
}

static void drop(void *self) {
  Kernel *kernel = self;
  for (int place = 0; place < kernel->count; place++) {
    parameter_clear(&kernel->parameters[place]);
    free(kernel->parameters[place].value);
  }
  free(kernel->parameters);
  speed_clear(&kernel->speed);
  if (!kernel->handle) return;
  cl.ReleaseKernel(kernel->handle);
  if (kernel->program) cl.ReleaseProgram(kernel->program);
  kernel->default_queue.queue->runtime->stats.objects--;
  queue_release(kernel->default_queue.queue);
}

static void *identity(void *self) {
  return ((Kernel *)self)->handle;
}

const Kind kernel_kind = {
    .name = "kernel", .size = sizeof(Kernel), .drop = drop, .identity = identity};

Kernel *kernel_check(lua_State *L, int index) {
  return object_check(L, index, &kernel_kind);
}

static void adopt(Kernel *kernel, cl_kernel handle, const DefaultQueue *default_queue) {
  kernel->handle = handle;
  kernel->default_queue =
      (DefaultQueue){queue_retain(default_queue->queue), default_queue->has_explicit_queue};
  default_queue->queue->runtime->stats.objects++;
}

static void hold_program(lua_State *L, Kernel *kernel, cl_program program) {
  check_status(L, cl.RetainProgram(program), "create the kernel");
  kernel->program = program;
}

void kernel_push_handle(lua_State *L, cl_kernel handle, const DefaultQueue *default_queue) {
  Kernel *kernel = object_new(L, &kernel_kind);
  check_status(L, cl.RetainKernel(handle), "use the kernel");
  adopt(kernel, handle, default_queue);
  if (cl.GetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, sizeof kernel->name, kernel->name, NULL) !=
      CL_SUCCESS)
    kernel->name[0] = '\0';
}

/* (program, name) gives a kernel that still needs `declare`, or nothing if there is none. */
static int l_kernel(lua_State *L) {
  Program *program = program_check(L, 1);
  const char *name = luaL_checkstring(L, 2);
  const char *renamed = lua_pushfstring(L, BUILTIN_PREFIX "%s", name);
  Kernel *kernel = object_new(L, &kernel_kind);
  cl_int status = CL_SUCCESS;
  cl_kernel handle = cl.CreateKernel(program->handle, name, &status);
  if (status == CL_INVALID_KERNEL_NAME) handle = cl.CreateKernel(program->handle, renamed, &status);
  if (status == CL_INVALID_KERNEL_NAME) return 0;
  check_status(L, status, "create the kernel");
  adopt(kernel, handle, &program->default_queue);
  hold_program(L, kernel, program->handle);
  text_copy(kernel->name, sizeof kernel->name, name);
  return 1;
}

static cl_int copy_argument(Kernel *clone, cl_uint place, const Parameter *from) {
  Parameter *to = &clone->parameters[place];
  *to = *from;
  to->memory = (Array){0};
  to->value = NULL;
  to->value_size = 0;
  to->sampler = NULL;
  to->contiguous_copy = NULL;
  if (!from->is_set) return CL_SUCCESS;
  if (from->memory.storage) array_share(&to->memory, &from->memory, &from->memory.layout);
  if (from->passing == LOCAL_POINTER)
    return cl.SetKernelArg(clone->handle, place, from->local_size, NULL);
  if (from->passing == SAMPLER) {
    cl_int status = cl.RetainSampler(from->sampler);
    if (status != CL_SUCCESS) return status;
    to->sampler = from->sampler;
    return cl.SetKernelArg(clone->handle, place, sizeof(cl_sampler), &to->sampler);
  }
  if (from->passing != BY_VALUE) return CL_SUCCESS;
  if (!parameter_keep_value(to, from->value, from->value_size)) return CL_OUT_OF_HOST_MEMORY;
  return cl.SetKernelArg(clone->handle, place, to->value_size, to->value);
}

/* This does not use clCloneKernel, which came only with OpenCL 2.1. */
int l_kernel_clone(lua_State *L) {
  check_arity(L, "clone", 1);
  kernel_check(L, 1);
  Kernel *clone = object_new(L, &kernel_kind);
  const Kernel *kernel = kernel_check(L, 1);
  cl_program program = NULL;
  size_t size = 0;
  cl_int status =
      cl.GetKernelInfo(kernel->handle, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL);
  if (status == CL_SUCCESS)
    status = cl.GetKernelInfo(kernel->handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
  char *name = calloc(size + 1, 1);
  if (!name) fail(L, "not enough memory");
  if (status == CL_SUCCESS)
    status = cl.GetKernelInfo(kernel->handle, CL_KERNEL_FUNCTION_NAME, size, name, NULL);
  cl_kernel handle = status == CL_SUCCESS ? cl.CreateKernel(program, name, &status) : NULL;
  free(name);
  check_status(L, status, "clone the kernel");
  adopt(clone, handle, &kernel->default_queue);
  if (kernel->program) hold_program(L, clone, kernel->program);
  text_copy(clone->name, sizeof clone->name, kernel->name);
  clone->parameters = calloc((size_t)kernel->count + 1, sizeof(Parameter));
  if (!clone->parameters) fail(L, "not enough memory");
  clone->count = kernel->count;
  for (int place = 0; place < kernel->count; place++)
    check_status(L, copy_argument(clone, (cl_uint)place, &kernel->parameters[place]),
                 "clone the kernel");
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
  check_status(L, cl.GetKernelInfo(kernel->handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL),
               "count the kernel's parameters");
  bool can_ask = OFFERS(kernel->default_queue.queue->context->version, 120, GetKernelArgInfo);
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

/* (kernel, {{name, type, dtype, passing, is_const, is_constant, is_typedef}...}) */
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
    text_copy(parameter->name, sizeof parameter->name, field_string(L, -1, "name"));
    text_copy(parameter->type, sizeof parameter->type, field_string(L, -1, "type"));
    parameter->declared = parameter->passing = (Passing)field_option(L, -1, "passing", passings);
    parameter->is_const = field_boolean(L, -1, "is_const");
    parameter->is_constant = field_boolean(L, -1, "is_constant");
    parameter->is_typedef = field_boolean(L, -1, "is_typedef");
    if (lua_getfield(L, -1, "dtype") != LUA_TNIL) parameter->dtype = dtype_check(L, -1);
    lua_pop(L, 2);
  }
  return 0;
}

void kernel_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"kernel", l_kernel},
                                       {"parameter_info", l_parameter_info},
                                       {"declare", l_declare},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
