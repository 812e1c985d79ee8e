/* A generator's call that has run before runs again from here, with no Lua code in between. The
   Lua layer hands over the launches that it made; they serve each later call with the same key
   (call_key.h) and signature. Whatever is unusual, failures too, is left to the Lua layer. */
#ifndef LUNACL_REPLAY_H
#define LUNACL_REPLAY_H

#include <lua.h>

void replay_open(lua_State *L);

#endif
