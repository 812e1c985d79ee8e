/* The clock, the environment and the error stream, for states that have no `io` or `os`. */
#ifndef LUNACL_SYSTEM_H
#define LUNACL_SYSTEM_H

#include <lua.h>

void system_open(lua_State *L);

#endif
