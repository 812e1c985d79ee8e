/* The lazy operations other than elementwise ones, and `cl.eval`. The Lua layer checks the user's
   arguments before it calls these. */
#ifndef LUNACL_LAZY_H
#define LUNACL_LAZY_H

#include <lua.h>

void lazy_open(lua_State *L);

#endif
