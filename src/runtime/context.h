/* Contexts. Each owns a memory pool, and for each device a Lua table of the kernels built for
   it. */
#ifndef LUNACL_CONTEXT_H
#define LUNACL_CONTEXT_H

#include "base/object.h"
#include "runtime/batch.h"
#include "runtime/pool.h"

Context *context_retain(Context *context);
void context_release(Context *context);

/* Pushes the object for a handle, which is retained if this state did not know it. */
Context *context_push_handle(lua_State *L, cl_context handle);
void context_push(lua_State *L, Context *context);
Context *context_check(lua_State *L, int index);

/* Pushes the table that the Lua layer keeps for this device of the context. */
void context_push_device_cache(lua_State *L, Context *context, cl_device_id device);

void context_open(lua_State *L);

#endif
