/* What the compiler of Lua functions needs to know of them and their arguments, in a state that
   may have neither the `debug` library nor a device. */
#ifndef LUNACL_REFLECT_H
#define LUNACL_REFLECT_H

#include <lua.h>

void reflect_open(lua_State *L);

#endif
