/* What the functions of lunacl.h call. */
#ifndef LUNACL_CAPI_H
#define LUNACL_CAPI_H

#include <lua.h>

void capi_open(lua_State *L);

#endif
