/* A plan lays arrays and pending expressions over one shape, for the kernels of a generator or a
   primitive. It is a capture whose last step has no kernel: the Lua layer launches its own there,
   and they read and write the arrays through the loader of lua/lunacl/codegen/loader.lua. */
#ifndef LUNACL_PLAN_H
#define LUNACL_PLAN_H

#include <lua.h>

void plan_open(lua_State *L);

#endif
