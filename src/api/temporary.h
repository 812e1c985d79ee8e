/* Temporary folders and symbolic links, through which a driver's compiler reaches included files.
 */
#ifndef LUNACL_TEMPORARY_H
#define LUNACL_TEMPORARY_H

#include <lua.h>

void temporary_open(lua_State *L);

#endif
