/* Arrays: a view of a storage, or an expression that is still pending. */
#ifndef LUNACL_ARRAY_H
#define LUNACL_ARRAY_H

#include "graph/node.h"

typedef struct {
  Queue *queue;
  Layout layout;
  Storage *storage; /* It is NULL while the array is pending. */
  Node *node;       /* It is NULL once the array is stored. */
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

/* Makes a zeroed Array another view of the stored parent. */
void array_share(Array *array, const Array *parent, const Layout *layout);
void array_drop(void *self);

/* Releases and pops the temporary array on top of the stack. */
void array_discard(lua_State *L);

Array *array_test(lua_State *L, int index);
Array *array_check(lua_State *L, int index);

void array_check_context(lua_State *L, const Array *array, const Queue *queue);
void array_check_writable(lua_State *L, const Array *array);

/* A counted node for the array's present values; NULL when out of memory. */
Node *array_node(const Array *array);

#endif
