/* Turning pending expressions into launches. Everything here may call Lua. */
#ifndef LUNACL_EVALUATE_H
#define LUNACL_EVALUATE_H

#include "graph/plan.h"

/* Gives a pending array its storage. */
void array_evaluate(lua_State *L, Array *array);

/* Broadcasts and casts the source into the stored destination. The source is read first. */
void array_assign(lua_State *L, Array *destination, Array *source);

/* Pushes a contiguous copy. */
Array *array_copy(lua_State *L, Array *source);

/* Stores the largest of these arrays until they fit one kernel together with `more`. */
void materialize_to_fit(lua_State *L, Array *const *arrays, int count, GraphSize more, int ndim);

/* Stores whatever must not, or had better not, be fused into the request's kernel. */
void materialize_shared_nodes(lua_State *L, const PlanRequest *request);

#endif
