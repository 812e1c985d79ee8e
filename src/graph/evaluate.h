/* Turning pending expressions into launches. Everything here may call Lua. */
#ifndef LUNACL_EVALUATE_H
#define LUNACL_EVALUATE_H

#include "graph/capture.h"

/* Gives a new array a node that has work to do; raises if there is none. The array stays pending
   unless `is_urgent`, but earlier ones may be evaluated to keep the graph bounded. */
void array_defer(lua_State *L, Array *array, Node *node, bool is_urgent);

/* Gives a pending array its storage. A view's whole parent is evaluated. */
void array_evaluate(lua_State *L, Array *array);

/* Pushes a capture of the pending arrays, among the first `count` values on the stack, that have
   this queue. */
Capture *capture_push_arrays(lua_State *L, Queue *queue, int count);

/* Evaluates the arrays among the first `count` values on the stack, sharing their common work. */
void arrays_evaluate(lua_State *L, int count);

/* Broadcasts and casts the source into the stored destination. The source is read first. */
void array_assign(lua_State *L, Array *destination, Array *source);

/* Pushes a contiguous copy. */
Array *array_copy(lua_State *L, Array *source);

#endif
