/* A text that is the same for two calls of a generator only if they differ in nothing but their
   values. The Lua layer keeps what it works out about a call under it. */
#ifndef LUNACL_CALL_KEY_H
#define LUNACL_CALL_KEY_H

#include <lua.h>

void call_key_open(lua_State *L);

#endif
