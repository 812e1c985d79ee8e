/* Tables that print their contents. They are plain tables in every other way. */
#ifndef LUNACL_PRINTABLE_H
#define LUNACL_PRINTABLE_H

#include <lua.h>
#include <stdbool.h>

/* These give the table on top of the stack a metatable. Shapes also compare by their entries. */
void printable_set(lua_State *L);
void printable_set_shape(lua_State *L);

/* Whether the table has no metatable, or one of those. */
bool printable_is_plain(lua_State *L, int index);

/* A __tostring, which has lua/lunacl/prompt/text.lua write the text. */
int l_printable_text(lua_State *L);

void printable_open(lua_State *L);

#endif
