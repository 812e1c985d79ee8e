/* Sharded arrays as objects. Their pieces, and all that is done with them, are the Lua layer's. */
#ifndef LUNACL_SHARDED_H
#define LUNACL_SHARDED_H

#include "base/object.h"

extern const Kind sharded_kind;

/* If an argument of the running C function is sharded, has the Lua layer call that function for
   each piece, pushes the result and gives true. */
bool sharded_spread(lua_State *L);

void sharded_open(lua_State *L);

#endif
