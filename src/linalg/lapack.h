/* Calls LAPACK's Fortran routines on host memory. lua/lunacl/linalg/lapack.lua knows their
   parameters, and makes sure that each array is large enough. */
#ifndef LUNACL_LAPACK_H
#define LUNACL_LAPACK_H

#include <lua.h>

void lapack_open(lua_State *L);

#endif
