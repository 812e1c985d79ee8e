/* Arrays as Lua sees them. */
#ifndef LUNACL_ARRAY_OBJECT_H
#define LUNACL_ARRAY_OBJECT_H

#include <lua.h>

void array_open(lua_State *L);

#endif
