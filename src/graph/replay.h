/* A generator's call that has run before runs again from here, with no Lua code in between. The
   Lua layer hands over the launches that it made, and they are kept with their plan's schedule in
   the launch cache. They serve each later call with the same key (call_key.h) that has that
   schedule. Whatever is unusual, refused work-groups too, is left to the Lua layer. */
#ifndef LUNACL_REPLAY_H
#define LUNACL_REPLAY_H

#include <lua.h>

void replay_open(lua_State *L);

#endif
