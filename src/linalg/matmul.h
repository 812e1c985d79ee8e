/* Matrix products through CLBlast, which is opened when first needed. */
#ifndef LUNACL_MATMUL_H
#define LUNACL_MATMUL_H

#include <lua.h>

void matmul_open(lua_State *L);

#endif
