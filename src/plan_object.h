/* Plans as Lua sees them: how the generators bind arrays and launch routines. */
#ifndef LUNACL_PLAN_OBJECT_H
#define LUNACL_PLAN_OBJECT_H

#include <lua.h>

void plan_open(lua_State *L);

#endif
