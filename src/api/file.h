/* Files and folders, for states that have no `io` or `os`. Failures give nil and a message. */
#ifndef LUNACL_FILE_H
#define LUNACL_FILE_H

#include <lua.h>

void file_open(lua_State *L);

#endif
