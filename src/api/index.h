/* a[index] and a[index] = value. */
#ifndef LUNACL_INDEX_H
#define LUNACL_INDEX_H

#include <lua.h>

int l_array_get(lua_State *L);
int l_array_put(lua_State *L);

#endif
