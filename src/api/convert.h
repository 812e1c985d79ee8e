/* Arrays to and from Lua values and host memory. */
#ifndef LUNACL_CONVERT_H
#define LUNACL_CONVERT_H

#include "graph/array.h"

/* Pushes an array for a number, a boolean or a nested list. `dtype` may be NULL. */
Array *array_from_value(lua_State *L, int index, Queue *queue, const DType *dtype);

/* Pushes the view's elements as nested lists, or its one element if it has no axes. */
void array_push_values(lua_State *L, Array *array);

/* Writes the Lua value or array at `index` over the stored destination. */
void array_set(lua_State *L, Array *destination, int index);

int l_array_totable(lua_State *L);
int l_array_tobytes(lua_State *L);
int l_array_item(lua_State *L);

void convert_open(lua_State *L);

#endif
