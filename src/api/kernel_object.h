/* The fields and methods of a user's kernel. */
#ifndef LUNACL_KERNEL_OBJECT_H
#define LUNACL_KERNEL_OBJECT_H

#include <lua.h>

void kernel_object_open(lua_State *L);

#endif
