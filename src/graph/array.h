/* Arrays: a view of a storage, or an expression that is still pending. */
#ifndef LUNACL_ARRAY_H
#define LUNACL_ARRAY_H

#include "graph/node.h"

typedef struct {
  Queue *queue;
  Layout layout;
  Storage *storage; /* It is NULL while the array is pending. */
  Node *node;       /* Until then, the layout is within a contiguous array of this node's values. */
  bool read_only;
} Array;

/* Its fields and methods are in api/array_object.c. */
extern const Kind array_kind;

/* Each of these pushes the array. `array_new` leaves it to the caller to give it a storage or a
   node, and `array_create` allocates. */
Array *array_new(lua_State *L, Queue *queue, const DType *dtype, const Shape *shape);
Array *array_create(lua_State *L, Queue *queue, const DType *dtype, const Shape *shape);
Array *array_view(lua_State *L, const Array *parent, const Layout *layout);

/* Gives a new array its node; raises if there is none. */
void array_set_node(lua_State *L, Array *array, Node *node);

/* Makes a zeroed Array another view of the parent. If that is pending, the view must have an index
   map; see `array_can_view`. */
void array_share(Array *array, const Array *parent, const Layout *layout);
void array_drop(void *self);

/* Whether a view with this layout can be made without evaluating the array. */
bool array_can_view(const Array *array, const Layout *layout);

/* Gives a pending array the storage of its node, which must be a leaf by now. False if out of
   memory. */
bool array_take_storage(Array *array);

/* Whether the application could change the array's values without lunacl's knowledge. */
bool array_is_shared(const Array *array);

/* Releases and pops the temporary array on top of the stack. */
void array_discard(lua_State *L);

Array *array_test(lua_State *L, int index);
Array *array_check(lua_State *L, int index);

void array_check_context(lua_State *L, const Array *array, const Queue *queue);
void array_check_writable(lua_State *L, const Array *array);

/* A counted node for the array's present values; NULL when out of memory. */
Node *array_node(const Array *array);

#endif
