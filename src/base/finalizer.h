/* Whether the running code was called by the collector. */
#ifndef LUNACL_FINALIZER_H
#define LUNACL_FINALIZER_H

#include <lua.h>
#include <stdbool.h>

bool finalizer_is_running(lua_State *L);

#endif
