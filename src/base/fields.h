/* The named fields of the tables that the core and the Lua modules pass to each other. */
#ifndef LUNACL_FIELDS_H
#define LUNACL_FIELDS_H

#include <lua.h>
#include <stdbool.h>

/* These read a field of the table at `index`, and leave the stack as it is. The table keeps a
   string alive. */
size_t field_size(lua_State *L, int index, const char *key);
const char *field_string(lua_State *L, int index, const char *key);
bool field_boolean(lua_State *L, int index, const char *key);

/* Gives the position, from 0, of the field's string in a list of names that ends with NULL. */
int field_option(lua_State *L, int index, const char *key, const char *const *names);

/* These set a field of the table on top of the stack. */
void field_set_integer(lua_State *L, const char *key, lua_Integer value);
void field_set_string(lua_State *L, const char *key, const char *value);

#endif
