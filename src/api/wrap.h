/* Objects for handles that were made elsewhere. Each retains its handle. */
#ifndef LUNACL_WRAP_H
#define LUNACL_WRAP_H

#include <lua.h>

/* Pushes the object. `kind` is one of those that cl.wrap takes. */
void wrap_push(lua_State *L, const char *kind, void *handle);

void wrap_open(lua_State *L);

#endif
