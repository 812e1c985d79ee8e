#include "api/array_object.h"

#include "api/buffer.h"
#include "api/convert.h"
#include "api/index.h"
#include "base/printable.h"
#include "graph/evaluate.h"
#include "runtime/event.h"
#include "runtime/queue_object.h"
#include "types/value.h"

static const Layout *layout_of(void *self) {
  return &((Array *)self)->layout;
}

static void push_shape(lua_State *L, void *self) {
  push_integers(L, layout_of(self)->shape.extent, layout_of(self)->shape.ndim);
  printable_set_shape(L);
}

static void push_strides(lua_State *L, void *self) {
  push_integers(L, layout_of(self)->stride, layout_of(self)->shape.ndim);
  printable_set_shape(L);
}

static void push_dtype(lua_State *L, void *self) {
  lua_pushstring(L, layout_of(self)->dtype->name);
}

static void push_size(lua_State *L, void *self) {
  lua_pushinteger(L, shape_size(&layout_of(self)->shape));
}

static void push_ndim(lua_State *L, void *self) {
  lua_pushinteger(L, layout_of(self)->shape.ndim);
}

static void push_offset(lua_State *L, void *self) {
  lua_pushinteger(L, layout_of(self)->offset);
}

static void push_contiguous(lua_State *L, void *self) {
  lua_pushboolean(L, layout_is_contiguous(layout_of(self)));
}

static void push_queue(lua_State *L, void *self) {
  queue_push(L, ((Array *)self)->queue);
}

static void push_buffer(lua_State *L, void *self) {
  array_evaluate(L, self);
  buffer_push(L, self);
}

static int l_eval(lua_State *L) {
  check_arity(L, "eval", 1);
  array_evaluate(L, array_check(L, 1));
  lua_settop(L, 1);
  return 1;
}

static int l_copy(lua_State *L) {
  check_arity(L, "copy", 1);
  array_copy(L, array_check(L, 1));
  return 1;
}

static int l_set(lua_State *L) {
  check_arity(L, "set", 2);
  Array *array = array_check(L, 1);
  lua_settop(L, 2);
  array_evaluate(L, array);
  array_set(L, array, 2);
  lua_settop(L, 1);
  return 1;
}

static int l_event(lua_State *L) {
  check_arity(L, "event", 1);
  Array *array = array_check(L, 1);
  array_evaluate(L, array);
  Request request = {.event = event_new(L)};
  check_status(L, command_marker(array->queue, false, array->storage->block, &request),
               "enqueue a marker");
  return 1;
}

static int l_length(lua_State *L) {
  const Shape *shape = &array_check(L, 1)->layout.shape;
  if (shape->ndim == 0) fail(L, "an array with no axes has no length; read it with :item()");
  lua_pushinteger(L, shape->extent[0]);
  return 1;
}

static int l_less(lua_State *L) {
  fail(L, "Lua's < and > cannot compare arrays; write a:lt(b) or a:gt(b)");
}

static int l_less_or_equal(lua_State *L) {
  fail(L, "Lua's <= and >= cannot compare arrays; write a:le(b) or a:ge(b)");
}

static const Field fields[] = {{"shape", push_shape},   {"dtype", push_dtype},
                               {"size", push_size},     {"ndim", push_ndim},
                               {"queue", push_queue},   {"contiguous", push_contiguous},
                               {"offset", push_offset}, {"strides", push_strides},
                               {"buffer", push_buffer}, {NULL, NULL}};

static const luaL_Reg methods[] = {{"eval", l_eval},
                                   {"copy", l_copy},
                                   {"set", l_set},
                                   {"event", l_event},
                                   {"totable", l_array_totable},
                                   {"tobytes", l_array_tobytes},
                                   {"item", l_array_item},
                                   {NULL, NULL}};

static const luaL_Reg metamethods[] = {{"__newindex", l_array_put},
                                       {"__len", l_length},
                                       {"__lt", l_less},
                                       {"__le", l_less_or_equal},
                                       {NULL, NULL}};

static const Interface array_interface = {
    .fields = fields, .methods = methods, .metamethods = metamethods, .index = l_array_get};

/* (queue, shape, dtype) */
static int l_empty(lua_State *L) {
  Shape shape = shape_check(L, 2);
  array_create(L, queue_check(L, 1), dtype_check(L, 3), &shape);
  return 1;
}

/* (queue, shape) gives each element's row-major position, from 0, without any memory. */
static int l_positions(lua_State *L) {
  Shape shape = shape_check(L, 2);
  Array *array = array_new(L, queue_check(L, 1), &dtype_int64, &shape);
  array_set_node(L, array, node_index(array->queue->runtime, &array->layout));
  return 1;
}

/* (queue, shape, real dtype, number) gives a pending array with that value everywhere. */
static int l_constant(lua_State *L) {
  Shape shape = shape_check(L, 2);
  const DType *dtype = dtype_check(L, 3);
  luaL_argcheck(L, dtype->category < COMPLEX, 3, "not a real type");
  uint64_t bytes = 0;
  value_store(L, 4, dtype, &bytes);
  Array *array = array_new(L, queue_check(L, 1), dtype, &shape);
  array_set_node(L, array, node_scalar(array->queue->runtime, dtype, &shape, bytes));
  return 1;
}

/* (array, shape, strides, offset, dtype, read_only) */
static int l_view(lua_State *L) {
  Array *parent = array_check(L, 1);
  Layout layout = {dtype_check(L, 5), shape_check(L, 2), luaL_checkinteger(L, 4), {0}};
  bool read_only = lua_toboolean(L, 6);
  shape_check_size(L, &layout.shape, layout.dtype);
  for (int axis = 0; axis < layout.shape.ndim; axis++) {
    lua_geti(L, 3, axis + 1);
    layout.stride[axis] = luaL_checkinteger(L, -1);
    lua_pop(L, 1);
  }
  if (!array_can_view(parent, &layout)) array_evaluate(L, parent);
  Span span = layout_span(&layout);
  size_t size = parent->node ? layout_bytes(&parent->node->layout) : parent->storage->block->size;
  luaL_argcheck(L, span.begin <= span.end && span.end <= size, 3, "the view leaves its storage");
  array_view(L, parent, &layout)->read_only |= read_only;
  return 1;
}

/* (array, queue) gives the same elements, working on another queue of the context. */
static int l_on_queue(lua_State *L) {
  Array *array = array_check(L, 1);
  Queue *queue = queue_check(L, 2);
  array_check_context(L, array, queue);
  array_evaluate(L, array);
  Array moved = *array;
  moved.queue = queue;
  array_view(L, &moved, &array->layout);
  return 1;
}

/* (array, queue, whether it is to be written) raises unless it can be used so. */
static int l_check_use(lua_State *L) {
  array_check_context(L, array_check(L, 1), queue_check(L, 2));
  if (lua_toboolean(L, 3)) array_check_writable(L, array_check(L, 1));
  return 0;
}

static int l_is_pending(lua_State *L) {
  const Node *node = array_check(L, 1)->node;
  lua_pushboolean(L, node && node->kind != NODE_LEAF);
  return 1;
}

static int l_check_shape(lua_State *L) {
  Shape shape = shape_check(L, 1);
  push_integers(L, shape.extent, shape.ndim);
  printable_set_shape(L);
  return 1;
}

/* (shape, shape) gives the shape that both broadcast to, or nothing. */
static int l_broadcast(lua_State *L) {
  Shape shape = shape_check(L, 1), other = shape_check(L, 2);
  if (!shape_broadcast(&shape, &other)) return 0;
  push_integers(L, shape.extent, shape.ndim);
  return 1;
}

/* (shape, target) gives whether the shape broadcasts to the target, and has no more axes. */
static int l_fits(lua_State *L) {
  Shape shape = shape_check(L, 1), target = shape_check(L, 2);
  lua_pushboolean(L, shape.ndim <= target.ndim && shape_fits(&shape, &target));
  return 1;
}

/* (array, shape that it fits) gives a read-only view of that shape. */
static int l_broadcast_view(lua_State *L) {
  Array *array = array_check(L, 1);
  Shape shape = shape_check(L, 2);
  luaL_argcheck(L, shape_fits(&array->layout.shape, &shape), 2, "does not fit");
  shape_check_size(L, &shape, array->layout.dtype);
  Layout layout = layout_broadcast(&array->layout, &shape);
  if (!array_can_view(array, &layout)) array_evaluate(L, array);
  array_view(L, array, &layout)->read_only = true;
  return 1;
}

/* (dtype, dtype) gives the type of their sum, or nothing. */
static int l_promote(lua_State *L) {
  const DType *a = dtype_check(L, 1), *b = dtype_check(L, 2);
  const DType *both = a == b                                     ? a
                      : dtype_is_scalar(a) && dtype_is_scalar(b) ? dtype_promote(a, b)
                                                                 : NULL;
  if (!both) return 0;
  lua_pushstring(L, both->name);
  return 1;
}

void array_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"empty", l_empty},
                                       {"positions", l_positions},
                                       {"constant", l_constant},
                                       {"view", l_view},
                                       {"on_queue", l_on_queue},
                                       {"check_use", l_check_use},
                                       {"is_pending", l_is_pending},
                                       {"check_shape", l_check_shape},
                                       {"broadcast", l_broadcast},
                                       {"fits", l_fits},
                                       {"broadcast_view", l_broadcast_view},
                                       {"promote", l_promote},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  object_register(L, &array_kind, &array_interface);
}
