/* Files and the environment, for Lua states that have no `io` and no `os`. */
#ifndef LUNACL_SYSTEM_H
#define LUNACL_SYSTEM_H

#include <lua.h>

void system_open(lua_State *L);

#endif
