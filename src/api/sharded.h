/* The Lua object for a sharded array. It only holds the pieces; lua/lunacl/shard/ does the work. */
#ifndef LUNACL_SHARDED_H
#define LUNACL_SHARDED_H

#include "graph/array.h"

extern const Kind sharded_kind;

/* Returns false if the running C function has no sharded argument. Otherwise it has the Lua layer
   call that function once for each piece, pushes the sharded result, and returns true. */
bool sharded_spread(lua_State *L);

/* Returns NULL unless the value is a sharded array. The piece lives as long as that array. */
Array *sharded_first_piece(lua_State *L, int index);

void sharded_open(lua_State *L);

#endif
