/* Making programs, and building them. A step that fails gives the failure's name. */
#ifndef LUNACL_COMPILE_H
#define LUNACL_COMPILE_H

#include <lua.h>

void compile_open(lua_State *L);

#endif
