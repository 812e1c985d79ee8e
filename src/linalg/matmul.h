/* Matrix products through CLBlast, which is opened when first needed. */
#ifndef LUNACL_BLAS_H
#define LUNACL_BLAS_H

#include <lua.h>

void blas_open(lua_State *L);

#endif
