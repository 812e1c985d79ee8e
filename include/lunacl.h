/* Lets a C or C++ host pass OpenCL objects and memory to Lua scripts, and receive them back.

   Every function but lunacl_preload finds the library through the Lua registry, and loads it if
   needed. So a C module needs only this header, however lunacl was installed. Like luaL_check...,
   the functions raise Lua errors, so a host must call them within lua_pcall. */
#ifndef LUNACL_H
#define LUNACL_H

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#ifndef __APPLE__
#include <CL/cl.h>
#elif __has_include(<CL/cl.h>)
#include <CL/cl.h>
#else
#include <OpenCL/cl.h>
#endif
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>

#if LUA_VERSION_NUM < 504
#error "lunacl needs Lua 5.4 or 5.5"
#endif

#define LUNACL_VERSION "0.2.0"

/* A contiguous, row-major array. */
typedef struct {
  cl_command_queue queue;
  cl_mem mem;
  size_t offset;     /* in bytes */
  const char *dtype; /* as in "float32" */
  int ndim;
  size_t shape[8];
} lunacl_array;

/* Registers the modules in liblunacl.a, so that `require "lunacl"` needs no file. */
void lunacl_preload(lua_State *L);

/* This table is not for direct use. Later versions only add members at the end. */
#define LUNACL_TABLE_KEY "lunacl.functions"
typedef struct {
  size_t size;
  void (*use_queue)(lua_State *L, cl_command_queue queue);
  void (*push)(lua_State *L, const char *kind, void *handle);
  void *(*check)(lua_State *L, int index, const char *kind);
  void (*push_array)(lua_State *L, const lunacl_array *array);
  void (*check_array)(lua_State *L, int index, lunacl_array *array);
  void (*push_host)(lua_State *L, void *data, const char *dtype, size_t count,
                    void (*release)(void *data));
} lunacl_function_table;

static inline const lunacl_function_table *lunacl_functions(lua_State *L) {
  const lunacl_function_table *table;
  luaL_checkstack(L, LUA_MINSTACK, "lunacl");
  if (lua_getfield(L, LUA_REGISTRYINDEX, LUNACL_TABLE_KEY) == LUA_TNIL) {
    lua_pop(L, 1);
    if (lua_getglobal(L, "require") == LUA_TNIL)
      luaL_error(L, "lunacl needs `require`: open Lua's package library");
    lua_pushstring(L, "lunacl");
    lua_call(L, 1, 0);
    lua_getfield(L, LUA_REGISTRYINDEX, LUNACL_TABLE_KEY);
  }
  table = (const lunacl_function_table *)lua_touserdata(L, -1);
  lua_pop(L, 1);
  if (!table || table->size < sizeof *table)
    luaL_error(L, "the lunacl that is loaded is older than lunacl.h " LUNACL_VERSION);
  return table;
}

/* Makes the queue the current one, as cl.use does. It is retained. */
static inline void lunacl_use_queue(lua_State *L, cl_command_queue queue) {
  lunacl_functions(L)->use_queue(L, queue);
}

/* lunacl_push_KIND retains the handle and pushes an object for it. lunacl_check_KIND returns the
   handle of the object at the index, without retaining it. */
#define LUNACL_DEFINE_KIND(kind, type) \
  static inline void lunacl_push_##kind(lua_State *L, type handle) { \
    lunacl_functions(L)->push(L, #kind, handle); \
  } \
  static inline type lunacl_check_##kind(lua_State *L, int index) { \
    return (type)lunacl_functions(L)->check(L, index, #kind); \
  }
LUNACL_DEFINE_KIND(device, cl_device_id)
LUNACL_DEFINE_KIND(context, cl_context)
LUNACL_DEFINE_KIND(queue, cl_command_queue)
LUNACL_DEFINE_KIND(buffer, cl_mem)
LUNACL_DEFINE_KIND(image, cl_mem)
LUNACL_DEFINE_KIND(program, cl_program)
LUNACL_DEFINE_KIND(kernel, cl_kernel)
LUNACL_DEFINE_KIND(event, cl_event)
#undef LUNACL_DEFINE_KIND

/* Pushes an array over the host's memory, with no copy. The queue and the memory are retained. */
static inline void lunacl_push_array(lua_State *L, const lunacl_array *array) {
  lunacl_functions(L)->push_array(L, array);
}

/* Enqueues the array's pending work, and lends its memory for reading and writing. Work on
   `array->queue` then runs after the script's earlier work, and before its later work. */
static inline void lunacl_check_array(lua_State *L, int index, lunacl_array *array) {
  lunacl_functions(L)->check_array(L, index, array);
}

/* Pushes host memory, as cl.host makes, over `count` elements at `data`. `release`, unless NULL,
   is called once when nothing uses them any more; it is not called if this raises. */
static inline void lunacl_push_host(lua_State *L, void *data, const char *dtype, size_t count,
                                    void (*release)(void *data)) {
  lunacl_functions(L)->push_host(L, data, dtype, count, release);
}

#ifdef __cplusplus
}
#endif

#endif
