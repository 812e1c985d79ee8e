/* Zip archives, through libzip, which is opened at run time. */
#ifndef LUNACL_ARCHIVE_H
#define LUNACL_ARCHIVE_H

#include <lua.h>

void archive_open(lua_State *L);

#endif
