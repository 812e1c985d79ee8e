#include "graph/array.h"

#include "graph/index_map.h"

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
  if (!node) fail(L, "not enough memory");
  array->node = node;
  node->arrays++;
}

void array_share(Array *array, const Array *parent, const Layout *layout) {
  array->queue = queue_retain(parent->queue);
  array->layout = *layout;
  array->read_only = parent->read_only;
  if (parent->storage) {
    array->storage = storage_retain(parent->storage);
  } else {
    array->node = node_retain(parent->node);
    array->node->arrays++;
  }
}

Array *array_view(lua_State *L, const Array *parent, const Layout *layout) {
  Array *array = object_new(L, &array_kind);
  array_share(array, parent, layout);
  return array;
}

bool array_can_view(const Array *array, const Layout *layout) {
  IndexMap map;
  return array->storage || index_map_of_view(layout, &array->node->layout, &map);
}

static void drop_node(Array *array) {
  Node *node = array->node;
  if (node && --node->arrays == 0) {
    storage_release(node->storage);
    node->storage = NULL;
  }
  node_release(node);
  array->node = NULL;
}

bool array_take_storage(Array *array) {
  Node *node = array->node;
  if (!node->storage) node->storage = storage_of_block(node->snapshot.block);
  if (!node->storage) return false;
  array->storage = storage_retain(node->storage);
  drop_node(array);
  return true;
}

/* Another view of a pending array may have been stored, and even written since. */
static const Storage *current_storage(const Array *array) {
  return array->storage ? array->storage : array->node->storage;
}

bool array_is_shared(const Array *array) {
  return current_storage(array) && storage_is_shared(current_storage(array));
}

void array_drop(void *self) {
  Array *array = self;
  drop_node(array);
  storage_release(array->storage);
  queue_release(array->queue);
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
    fail(L, "cannot mix arrays of different contexts; move one with :to(queue), or make the queue "
            "with cl.queue(context)");
}

void array_check_writable(lua_State *L, const Array *array) {
  if (array->read_only) fail(L, "cannot write to a broadcast view, which is read-only; :copy() it");
}

Node *array_node(const Array *array) {
  const Layout *layout = &array->layout;
  if (current_storage(array)) return node_leaf(current_storage(array)->block, layout);
  Node *base = array->node;
  if (layout_equal(layout, &base->layout)) return node_retain(base);
  if (base->kind == NODE_LEAF) return node_leaf(base->snapshot.block, layout);
  IndexMap map;
  index_map_of_view(layout, &base->layout, &map);
  return node_view(&layout->shape, &map, node_retain(base));
}
