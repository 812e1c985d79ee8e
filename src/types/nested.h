/* Nested Lua lists, to and from elements in memory. */
#ifndef LUNACL_NESTED_H
#define LUNACL_NESTED_H

#include "types/layout.h"

/* The shape, judged by the first entry at each depth. `dtype` may be NULL for plain numbers. */
Shape nested_shape(lua_State *L, int index, const DType *dtype);

/* float32 if any entry is a float, else int64, or bool if all are booleans. */
const DType *nested_dtype(lua_State *L, int index, const Shape *shape);

/* The type of a list that is an operand beside arrays of a scalar type. It loses no digit beside
   doubles, and its innermost pairs are elements beside complex numbers. Integers beside uint64
   are uint64, unless one is negative. */
const DType *nested_dtype_beside(lua_State *L, int index, const DType *beside);

/* Raises if a finite entry would become infinite in a type of floats. */
void nested_check_overflow(lua_State *L, int index, const DType *dtype);

/* Raises, naming the place, at a ragged list or a bad entry. */
void nested_store(lua_State *L, int index, const DType *dtype, const Shape *shape, char *bytes);

/* `bytes` is what the layout's offset counts from. */
void nested_push(lua_State *L, const Layout *layout, const char *bytes);

#endif
