/* A text that is the same for two calls of a generator only if they differ in nothing but their
   values. The Lua layer keeps what it works out about a call under it. */
#ifndef LUNACL_CALL_KEY_H
#define LUNACL_CALL_KEY_H

#include <lua.h>
#include <stdbool.h>

/* Pushes the key of the arguments from `first` to `last`. False, with anything pushed, if none. */
bool call_key_push(lua_State *L, int first, int last, lua_Integer input_count);

void call_key_open(lua_State *L);

#endif
