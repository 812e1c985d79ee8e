#include "graph/array.h"

const Kind array_kind = {.name = "array", .size = sizeof(Array), .drop = array_drop};

Array *array_new(lua_State *L, Queue *queue, const DType *dtype, const Shape *shape) {
  shape_check_size(L, shape, dtype);
  if (!queue->has_float64 && dtype->needs_float64) {
    char name[256] = "";
    cl.GetDeviceInfo(queue->device, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    fail(L, "device '%s' has no float64; use float32, or another device", name);
  }
  Array *array = object_new(L, &array_kind);
  array->queue = queue_retain(queue);
  array->layout = layout_contiguous(dtype, shape);
  return array;
}

Array *array_create(lua_State *L, Queue *queue, const DType *dtype, const Shape *shape) {
  Array *array = array_new(L, queue, dtype, shape);
  storage_create(L, queue, layout_bytes(&array->layout), &array->storage);
  return array;
}

void array_set_node(lua_State *L, Array *array, Node *node) {
  array->node = node;
  if (!node) fail(L, "not enough memory");
}

void array_share(Array *array, const Array *parent, const Layout *layout) {
  array->queue = queue_retain(parent->queue);
  array->layout = *layout;
  array->storage = storage_retain(parent->storage);
  array->read_only = parent->read_only;
}

Array *array_view(lua_State *L, const Array *parent, const Layout *layout) {
  Array *array = object_new(L, &array_kind);
  array_share(array, parent, layout);
  return array;
}

void array_drop(void *self) {
  Array *array = self;
  node_release(array->node);
  storage_release(array->storage);
  queue_release(array->queue);
  array->node = NULL;
  array->storage = NULL;
  array->queue = NULL;
}

void array_discard(lua_State *L) {
  object_release(L, -1);
  lua_pop(L, 1);
}

Array *array_test(lua_State *L, int index) {
  return object_test(L, index, &array_kind);
}

Array *array_check(lua_State *L, int index) {
  return object_check(L, index, &array_kind);
}

void array_check_context(lua_State *L, const Array *array, const Queue *queue) {
  if (array->queue->context != queue->context)
    fail(L, "cannot mix arrays of different contexts; move one with :to(queue)");
}

void array_check_writable(lua_State *L, const Array *array) {
  if (array->read_only) fail(L, "cannot write to a broadcast view, which is read-only; :copy() it");
}

Node *array_node(const Array *array) {
  return array->node ? node_retain(array->node) : node_leaf(array->storage->block, &array->layout);
}
