/* Operators and elementwise functions: promotion, broadcasting, and a new pending node. */
#ifndef LUNACL_ELEMENTWISE_H
#define LUNACL_ELEMENTWISE_H

#include "graph/array.h"

/* Pushes the pending result of an operation, with types that the caller has chosen. */
Array *elementwise_push(lua_State *L, const Operation *operation, const DType *dtype,
                        Array *const *arrays, const DType *const *operand_types);

/* Adds the `operations` table to the module, and the operators to the array's metatable. */
void elementwise_open(lua_State *L);

#endif
