/* Sharded arrays as objects. Their pieces, and all that is done with them, are the Lua layer's. */
#ifndef LUNACL_SHARDED_H
#define LUNACL_SHARDED_H

#include "graph/array.h"

extern const Kind sharded_kind;

/* If an argument of the running C function is sharded, has the Lua layer call that function for
   each piece, pushes the result and gives true. */
bool sharded_spread(lua_State *L);

/* Gives NULL unless the value is a sharded array. That array keeps the piece alive. */
Array *sharded_first_piece(lua_State *L, int index);

void sharded_open(lua_State *L);

#endif
