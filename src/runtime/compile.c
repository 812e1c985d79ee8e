#include "runtime/compile.h"

#include "base/notice.h"
#include "base/quirks.h"
#include "runtime/program.h"
#include "runtime/queue_object.h"

static DefaultQueue default_queue_check(lua_State *L) {
  return (DefaultQueue){queue_check(L, 1), lua_toboolean(L, 2)};
}

static int push_outcome(lua_State *L, cl_int status) {
  /* A lost server has no build log to show, so it gets the usual error, which names it. */
  if (status == CL_DEVICE_NOT_AVAILABLE) check_status(L, status, "build a program");
  if (status == CL_SUCCESS || status_name(status))
    lua_pushstring(L, status == CL_SUCCESS ? NULL : status_name(status));
  else
    lua_pushfstring(L, "OpenCL status %d", (int)status);
  return 1;
}

/* (queue, has_explicit_queue, text, is it SPIR-V) */
static int l_program(lua_State *L) {
  DefaultQueue default_queue = default_queue_check(L);
  Context *context = default_queue.queue->context;
  size_t length = 0;
  const char *text = luaL_checklstring(L, 3, &length);
  bool is_il = lua_toboolean(L, 4);
  if (is_il) REQUIRE(L, context->version, 210, CreateProgramWithIL);
  Program *program = program_new(L);
  cl_int status = CL_SUCCESS;
  cl_program handle = is_il
                          ? cl.CreateProgramWithIL(context->handle, text, length, &status)
                          : cl.CreateProgramWithSource(context->handle, 1, &text, &length, &status);
  check_status(L, status, "create a program");
  program_adopt(program, handle, &default_queue);
  return 1;
}

/* (queue, has_explicit_queue, binaries), with one for each of the context's devices, or one for the
 * queue's. */
static int l_program_of_binaries(lua_State *L) {
  DefaultQueue default_queue = default_queue_check(L);
  Context *context = default_queue.queue->context;
  luaL_checktype(L, 3, LUA_TTABLE);
  cl_uint count = (cl_uint)lua_rawlen(L, 3);
  luaL_argcheck(L, count == 1 || count == context->device_count, 3, "not one for each device");
  size_t *sizes = lua_newuserdatauv(L, count * sizeof *sizes, 0);
  const unsigned char **binaries = lua_newuserdatauv(L, count * sizeof *binaries, 0);
  for (cl_uint i = 0; i < count; i++) {
    luaL_argcheck(L, lua_rawgeti(L, 3, i + 1) == LUA_TSTRING, 3, "not strings");
    binaries[i] = (const unsigned char *)lua_tolstring(L, -1, &sizes[i]);
    lua_pop(L, 1);
  }
  Program *program = program_new(L);
  cl_int status = CL_SUCCESS;
  cl_program handle = cl.CreateProgramWithBinary(
      context->handle, count, count == 1 ? &default_queue.queue->device : context->devices, sizes,
      binaries, NULL, &status);
  check_status(L, status, "load the binary");
  program_adopt(program, handle, &default_queue);
  return 1;
}

/* Gives the notice, for `end_compiling`. */
static const char *begin_compiling(lua_State *L) {
  const char *notice = notice_of_build(L);
  notice_begin(notice);
  os_save_signals();
  return notice;
}

static void end_compiling(const char *notice) {
  os_restore_signals();
  notice_end(notice);
}

/* (program, options, only for its queue's device, whether no cache has it) */
static int l_build(lua_State *L) {
  Program *program = program_check(L, 1);
  const char *options = luaL_checkstring(L, 2);
  Queue *queue = program->default_queue.queue;
  cl_uint count = lua_toboolean(L, 3) ? 1 : 0;
  const char *notice = begin_compiling(L);
  cl_int status =
      cl.BuildProgram(program->handle, count, count ? &queue->device : NULL, options, NULL, NULL);
  end_compiling(notice);
  if (notice && lua_toboolean(L, 4) && device_has_quirk(queue->device, QUIRK_COMPILES_AT_LAUNCH))
    queue->runtime->wait_notice = "lunacl: compiling and running new kernels...";
  return push_outcome(L, status);
}

/* (program, options) */
static int l_compile(lua_State *L) {
  Program *program = program_check(L, 1);
  const char *options = luaL_checkstring(L, 2);
  REQUIRE(L, program->default_queue.queue->context->version, 120, CompileProgram);
  const char *notice = begin_compiling(L);
  cl_int status = cl.CompileProgram(program->handle, 0, NULL, options, 0, NULL, NULL, NULL, NULL);
  end_compiling(notice);
  return push_outcome(L, status);
}

/* (programs, options) gives the outcome, and the program if the driver made one. */
static int l_link(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  const char *options = luaL_checkstring(L, 2);
  cl_uint count = (cl_uint)lua_rawlen(L, 1);
  cl_program *parts = lua_newuserdatauv(L, count * sizeof(cl_program), 0);
  lua_rawgeti(L, 1, 1);
  DefaultQueue default_queue = program_check(L, -1)->default_queue;
  for (cl_uint i = 0; i < count; i++) {
    lua_rawgeti(L, 1, i + 1);
    const Program *part = program_check(L, -1);
    if (part->default_queue.queue->context != default_queue.queue->context)
      fail(L, "link: the programs belong to different contexts");
    parts[i] = part->handle;
    lua_pop(L, 1);
  }
  REQUIRE(L, default_queue.queue->context->version, 120, LinkProgram);
  Program *program = program_new(L);
  cl_int status = CL_SUCCESS;
  const char *notice = begin_compiling(L);
  cl_program handle = cl.LinkProgram(default_queue.queue->context->handle, 0, NULL, options, count,
                                     parts, NULL, NULL, &status);
  end_compiling(notice);
  if (handle) program_adopt(program, handle, &default_queue);
  push_outcome(L, status);
  lua_pushvalue(L, -2);
  return handle ? 2 : (lua_pop(L, 1), 1);
}

/* (program) gives a string for each of its devices; empty where it was not built. */
static int l_binaries(lua_State *L) {
  cl_program program = program_check(L, 1)->handle;
  cl_uint count = 0;
  check_status(L, cl.GetProgramInfo(program, CL_PROGRAM_NUM_DEVICES, sizeof count, &count, NULL),
               "fetch the binaries");
  size_t *sizes = lua_newuserdatauv(L, count * sizeof *sizes, 0), total = 0;
  char **binaries = lua_newuserdatauv(L, count * sizeof *binaries, 0);
  /* See QUIRK_RECOMPILES_FOR_BINARY. */
  const char *notice = begin_compiling(L);
  cl_int status =
      cl.GetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes, NULL);
  end_compiling(notice);
  check_status(L, status, "fetch the binaries");
  for (cl_uint i = 0; i < count; i++) total += sizes[i];
  char *next = lua_newuserdatauv(L, total + 1, 0);
  for (cl_uint i = 0; i < count; next += sizes[i++]) binaries[i] = next;
  check_status(
      L, cl.GetProgramInfo(program, CL_PROGRAM_BINARIES, count * sizeof *binaries, binaries, NULL),
      "fetch the binaries");
  lua_newtable(L);
  for (cl_uint i = 0; i < count; i++) {
    lua_pushlstring(L, binaries[i], sizes[i]);
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

void compile_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"program", l_program},
                                       {"program_of_binaries", l_program_of_binaries},
                                       {"build", l_build},
                                       {"compile", l_compile},
                                       {"link", l_link},
                                       {"binaries", l_binaries},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
