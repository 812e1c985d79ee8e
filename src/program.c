#include "program.h"

#include "device.h"

static void drop(void *self) {
  Program *program = self;
  if (!program->handle) return;
  cl.ReleaseProgram(program->handle);
  program->home.queue->state->stats.objects--;
  queue_release(program->home.queue);
}

static void *identity(void *self) {
  return ((Program *)self)->handle;
}

static cl_int query(void *self, cl_uint name, size_t size, void *value, size_t *needed) {
  return cl.GetProgramInfo(identity(self), name, size, value, needed);
}

static cl_int query_build(void *self, cl_uint name, size_t size, void *value, size_t *needed) {
  Program *program = self;
  return cl.GetProgramBuildInfo(program->handle, program->home.queue->device, name, size, value,
                                needed);
}

static void push_handle(lua_State *L, void *self) {
  lua_pushlightuserdata(L, identity(self));
}

static void push_context(lua_State *L, void *self) {
  context_push(L, ((Program *)self)->home.queue->context);
}

static const Field fields[] = {{"handle", push_handle}, {"context", push_context}, {NULL, NULL}};

static const InfoField info[] = {
    INFO(CL_PROGRAM_, SOURCE, STRING),        INFO(CL_PROGRAM_, KERNEL_NAMES, STRING),
    INFO(CL_PROGRAM_, NUM_KERNELS, SIZE),     INFO(CL_PROGRAM_, NUM_DEVICES, UINT),
    INFO(CL_PROGRAM_, REFERENCE_COUNT, UINT), {NULL, 0, 0, NULL}};

static const InfoField build_info[] = {INFO(CL_PROGRAM_BUILD_, LOG, STRING),
                                       INFO(CL_PROGRAM_, BUILD_OPTIONS, STRING),
                                       {NULL, 0, 0, NULL}};

static const Kind program_kind = {.name = "program",
                                  .size = sizeof(Program),
                                  .drop = drop,
                                  .identity = identity,
                                  .fields = fields,
                                  .info = {{query, info}, {query_build, build_info}}};

Program *program_check(lua_State *L, int index) {
  return object_check(L, index, &program_kind);
}

static void adopt(Program *program, cl_program handle, const Home *home) {
  *program = (Program){handle, {queue_retain(home->queue), home->chosen}};
  home->queue->state->stats.objects++;
}

void program_push(lua_State *L, cl_program handle, const Home *home) {
  Program *program = object_new(L, &program_kind);
  check_status(L, cl.RetainProgram(handle), "use the program");
  adopt(program, handle, home);
}

/* (queue, chosen, source) */
static int l_program(lua_State *L) {
  Home home = {queue_check(L, 1), lua_toboolean(L, 2)};
  size_t length;
  const char *source = luaL_checklstring(L, 3, &length);
  Program *program = object_new(L, &program_kind);
  cl_int status = CL_SUCCESS;
  cl_program handle =
      cl.CreateProgramWithSource(home.queue->context->handle, 1, &source, &length, &status);
  check_status(L, status, "create a program");
  adopt(program, handle, &home);
  return 1;
}

/* (program, options, only for its queue's device) gives nothing, or the failure's name. */
static int l_build(lua_State *L) {
  Program *program = program_check(L, 1);
  const char *options = luaL_checkstring(L, 2);
  Queue *queue = program->home.queue;
  bool one_device = lua_toboolean(L, 3);
  process_save_signals();
  cl_int status = cl.BuildProgram(program->handle, one_device, one_device ? &queue->device : NULL,
                                  options, NULL, NULL);
  process_restore_signals();
  queue->state->stats.builds++;
  if (status == CL_SUCCESS) return 0;
  if (!status_name(status)) check_status(L, status, "build the program");
  lua_pushstring(L, status_name(status));
  return 1;
}

void program_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"program", l_program}, {"build", l_build}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  object_register(L, &program_kind);
}
