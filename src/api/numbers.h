/* The functions of C's library that Lua's `math` lacks, for elementwise functions of plain numbers.
 */
#ifndef LUNACL_NUMBERS_H
#define LUNACL_NUMBERS_H

#include <lua.h>

void numbers_open(lua_State *L);

#endif
