/* Contexts. Each owns a memory pool, and a Lua table of what was built for its devices. */
#ifndef LUNACL_CONTEXT_H
#define LUNACL_CONTEXT_H

#include "base/object.h"
#include "runtime/batch.h"
#include "runtime/pool.h"

struct Context {
  int refs;
  State *state;
  cl_context handle;
  int version; /* the platform's */
  cl_uint device_count;
  cl_device_id *devices;
  bool is_default; /* shared by the queues of its one device */
  int targets;     /* registry reference; nothing in that table may refer back to the context */
  int (*on_release)(void); /* lets another library drop what it keeps for the context */
  Speed matmul_speed;
  Pool pool;
  cl_mem staging; /* see staging.h */
  char *staged;
  Context *next;
};

Context *context_retain(Context *context);
void context_release(Context *context);

/* Pushes the object for a handle, which is retained if this state did not know it. */
Context *context_push_handle(lua_State *L, cl_context handle);
void context_push(lua_State *L, Context *context);
Context *context_check(lua_State *L, int index);

/* Pushes the table that the Lua layer keeps for this device of the context. */
void context_push_target(lua_State *L, Context *context, cl_device_id device);

void context_open(lua_State *L);

#endif
