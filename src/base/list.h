/* Lua tables as lists, read so that no entry is lost. A proxy is a table with a __len metamethod,
   whose entries may come from __index. Each function here replaces a proxy, at its place on the
   stack, with a plain copy, which can then be read with raw access. */
#ifndef LUNACL_LIST_H
#define LUNACL_LIST_H

#include "base/state.h"

/* The length of the table, whatever other keys it has. */
size_t list_length(lua_State *L, int index);

/* Pushes and returns the reason if the table has a key other than 1 to its length; else NULL. */
const char *list_problem(lua_State *L, int index);

/* Raises that reason, or gives the length. */
size_t list_check(lua_State *L, int index);

void list_open(lua_State *L);

#endif
