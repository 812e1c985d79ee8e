#include "runtime/program.h"

#include <string.h>

#include "base/printable.h"
#include "runtime/device.h"
#include "runtime/queue_object.h"

static void drop(void *self) {
  Program *program = self;
  if (!program->handle) return;
  cl.ReleaseProgram(program->handle);
  program->default_queue.queue->runtime->stats.objects--;
  queue_release(program->default_queue.queue);
}

static void *identity(void *self) {
  return ((Program *)self)->handle;
}

static cl_int query(void *self, cl_uint name, size_t size, void *value, size_t *needed) {
  return cl.GetProgramInfo(identity(self), name, size, value, needed);
}

static cl_int query_build(void *self, cl_uint name, size_t size, void *value, size_t *needed) {
  Program *program = self;
  return cl.GetProgramBuildInfo(program->handle, program->default_queue.queue->device, name, size,
                                value, needed);
}

static void push_context(lua_State *L, void *self) {
  context_push(L, ((Program *)self)->default_queue.queue->context);
}

/* A cached program has no source or log of its own, so what the Lua layer recorded comes first. */
static void push_noted(lua_State *L, void *self, InfoQuery ask, const char *key,
                       cl_uint parameter) {
  object_push_attachments(L, 1);
  if (lua_getfield(L, -1, key) == LUA_TNIL) {
    lua_pop(L, 1);
    info_push(L, ask, self, &(InfoField){key, parameter, INFO_STRING, NULL});
  }
  lua_remove(L, -2);
}

static void push_source(lua_State *L, void *self) {
  push_noted(L, self, query, "source", CL_PROGRAM_SOURCE);
}

static void push_log(lua_State *L, void *self) {
  push_noted(L, self, query_build, "log", CL_PROGRAM_BUILD_LOG);
}

static void push_queue(lua_State *L, void *self) {
  queue_push(L, queue_to_use(&((Program *)self)->default_queue));
}

static void push_devices(lua_State *L, void *self) {
  const Context *context = ((Program *)self)->default_queue.queue->context;
  lua_newtable(L);
  printable_set(L);
  for (cl_uint i = 0; i < context->device_count; i++) {
    device_push(L, context->devices[i]);
    lua_rawseti(L, -2, i + 1);
  }
}

/* OpenCL 1.1 has no query for the names. */
static void push_kernel_names(lua_State *L, void *self) {
  enum { NAME_ROOM = 1024 };
  if (((Program *)self)->default_queue.queue->context->version >= 120) {
    info_push(L, query, self, &(InfoField)INFO(CL_PROGRAM_, KERNEL_NAMES, STRING));
    return;
  }
  cl_uint count = 0;
  cl.CreateKernelsInProgram(identity(self), 0, NULL, &count);
  cl_kernel *kernels = lua_newuserdatauv(L, count * (sizeof(cl_kernel) + NAME_ROOM), 0);
  char *names = (char *)(kernels + count), *end = names;
  if (count > 0 && cl.CreateKernelsInProgram(identity(self), count, kernels, NULL) != CL_SUCCESS)
    count = 0;
  for (cl_uint i = 0; i < count; i++) {
    if (cl.GetKernelInfo(kernels[i], CL_KERNEL_FUNCTION_NAME, NAME_ROOM, end, NULL) == CL_SUCCESS) {
      end += strlen(end);
      *end++ = ';';
    }
    cl.ReleaseKernel(kernels[i]);
  }
  lua_pushlstring(L, names, (size_t)(end - names) - (end > names));
  lua_remove(L, -2);
}

static const Field fields[] = {{"context", push_context},
                               {"devices", push_devices},
                               {"queue", push_queue},
                               {"source", push_source},
                               {"log", push_log},
                               {"kernel_names", push_kernel_names},
                               {NULL, NULL}};

static const InfoField info[] = {INFO(CL_PROGRAM_, NUM_KERNELS, SIZE),
                                 INFO(CL_PROGRAM_, NUM_DEVICES, UINT),
                                 INFO(CL_PROGRAM_, BINARY_SIZES, SIZES),
                                 INFO(CL_PROGRAM_, REFERENCE_COUNT, UINT),
                                 {NULL, 0, 0, NULL}};

static const Constant build_stages[] = {CONSTANT(CL_BUILD_, SUCCESS),
                                        CONSTANT(CL_BUILD_, NONE),
                                        CONSTANT(CL_BUILD_, ERROR),
                                        CONSTANT(CL_BUILD_, IN_PROGRESS),
                                        {NULL, 0}};

static const Constant binary_types[] = {CONSTANT(CL_PROGRAM_BINARY_TYPE_, NONE),
                                        CONSTANT(CL_PROGRAM_BINARY_TYPE_, COMPILED_OBJECT),
                                        CONSTANT(CL_PROGRAM_BINARY_TYPE_, LIBRARY),
                                        CONSTANT(CL_PROGRAM_BINARY_TYPE_, EXECUTABLE),
                                        {NULL, 0}};

static const InfoField build_info[] = {INFO(CL_PROGRAM_, BUILD_LOG, STRING),
                                       INFO(CL_PROGRAM_, BUILD_OPTIONS, STRING),
                                       INFO_NAMED(CL_PROGRAM_, BUILD_STATUS, ENUM, build_stages),
                                       INFO_NAMED(CL_PROGRAM_, BINARY_TYPE, ENUM, binary_types),
                                       {NULL, 0, 0, NULL}};

static const Kind program_kind = {
    .name = "program", .size = sizeof(Program), .drop = drop, .identity = identity};

static const Interface program_interface = {.fields = fields,
                                            .push_handle = object_push_identity,
                                            .info = {{query, info}, {query_build, build_info}},
                                            .field_hook = HOOK_PROGRAM_KERNEL};

Program *program_check(lua_State *L, int index) {
  return object_check(L, index, &program_kind);
}

Program *program_new(lua_State *L) {
  return object_new(L, &program_kind);
}

void program_adopt(Program *program, cl_program handle, const DefaultQueue *default_queue) {
  *program =
      (Program){handle, {queue_retain(default_queue->queue), default_queue->has_explicit_queue}};
  default_queue->queue->runtime->stats.objects++;
}

void program_push(lua_State *L, cl_program handle, const DefaultQueue *default_queue) {
  Program *program = program_new(L);
  check_status(L, cl.RetainProgram(handle), "use the program");
  program_adopt(program, handle, default_queue);
}

void program_open(lua_State *L) {
  object_register(L, &program_kind, &program_interface);
}
