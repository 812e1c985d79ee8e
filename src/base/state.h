/* What lunacl keeps for one Lua state. Each higher layer keeps its own part. */
#ifndef LUNACL_STATE_H
#define LUNACL_STATE_H

#include "base/error.h"
#include "os/os.h"

typedef struct {
  int running_metamethods; /* How many metamethods C code is inside; see list.c. */
  bool closed;
} State;

/* Raises if OpenCL cannot be used from this state any more. */
State *state_of(lua_State *L);

/* Makes the state unless it exists. `close` is its finalizer, and runs after every object's. */
void state_open(lua_State *L, lua_CFunction close);

/* The memory that a layer keeps for this state, under the address of one of its variables. It is
   zeroed at first use, and lasts until every finalizer has run. */
void *state_part(lua_State *L, const void *key, size_t size);

#endif
