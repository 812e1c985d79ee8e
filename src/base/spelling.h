/* Tells lua/lunacl/prompt/spelling.lua of the names that a script looks up and lunacl lacks. */
#ifndef LUNACL_SPELLING_H
#define LUNACL_SPELLING_H

#include <lua.h>

/* Ends an __index that has found nothing for the key at index 2. It gives nil, or raises. */
int spelling_index(lua_State *L, const char *owner);

void spelling_open(lua_State *L);

#endif
