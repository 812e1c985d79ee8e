#include "graph/evaluate.h"

#include "graph/backlog.h"
#include "graph/execute.h"
#include "graph/index_map.h"
#include "graph/launch_cache.h"
#include "memory/collector.h"
#include "memory/transfer.h"

/* Up to this size the driver's own copy and fill are as fast as a kernel, and need no build. */
enum { LARGEST_PLAIN_TRANSFER = 256 * 1024 };

/* Walks over a graph recurse, so a node this far above its leaves is evaluated. */
enum { MOST_HEIGHT = 400 };

/* Executes the capture on top of the stack, and pops it. */
static void execute_and_discard(lua_State *L, Capture *capture) {
  if (capture->count > 0 || capture->has_failed) {
    execute(L, capture);
    lua_pop(L, 1);
  }
  object_release(L, -1);
  lua_pop(L, 1);
}

static bool is_unstored(const Array *array) {
  return array->node && array->node->kind != NODE_LEAF;
}

static bool can_fill(const Queue *queue, const Layout *to) {
  return layout_bytes(to) <= LARGEST_PLAIN_TRANSFER && layout_is_contiguous(to) &&
         transfer_can_fill(queue, (size_t)to->offset, layout_bytes(to), to->dtype->size);
}

/* An empty array needs no kernel, and neither does a small constant one. */
static bool needs_kernel(const Array *array) {
  const Node *node = array->node;
  return shape_size(&node->layout.shape) > 0 &&
         !(node->kind == NODE_SCALAR && can_fill(array->queue, &node->layout));
}

static void store_without_kernel(lua_State *L, Array *array) {
  Layout layout = array->node->layout;
  uint64_t bytes = array->node->kind == NODE_SCALAR ? array->node->scalar : 0;
  Block *block = array_create(L, array->queue, layout.dtype, &layout.shape)->storage->block;
  cl_int status;
  WITH_RECOVERY(L, status,
                transfer_fill(array->queue, block, 0, layout_bytes(&layout), &bytes,
                              layout.dtype->size, NULL));
  check_status(L, status, "write to the array");
  /* A finalizer may have stored it meanwhile. */
  if (is_unstored(array)) node_become_leaf(array->node, block);
  array_discard(L);
}

void array_evaluate(lua_State *L, Array *array) {
  if (is_unstored(array) && !needs_kernel(array)) store_without_kernel(L, array);
  if (is_unstored(array)) {
    Capture *capture = capture_push(L, array->queue);
    if (is_unstored(array)) capture_result(capture, array->node);
    execute_and_discard(L, capture);
  }
  if (array->node && !array_take_storage(array)) fail(L, "not enough memory");
}

Capture *capture_push_arrays(lua_State *L, Queue *queue, int count) {
  Capture *capture = capture_push(L, queue);
  for (int index = 1; index <= count; index++) {
    const Array *array = array_test(L, index);
    if (array && array->queue == queue && is_unstored(array) && needs_kernel(array))
      capture_result(capture, array->node);
  }
  return capture;
}

void arrays_evaluate(lua_State *L, int count) {
  for (int index = 1; index <= count; index++) {
    Array *array = array_test(L, index);
    if (!array) continue;
    if (is_unstored(array)) execute_and_discard(L, capture_push_arrays(L, array->queue, count));
    array_evaluate(L, array);
  }
}

/* Stores a capture's nodes one at a time, which takes only a few small kernels. */
static void execute_apart(lua_State *L, Capture *whole) {
  for (int i = 0; i < whole->count; i++) {
    Node *node = whole->entries[i].node;
    if (whole->keys[i].is_result || capture_can_store(whole, node)) {
      Capture *one = capture_push(L, whole->queue);
      if (node->kind != NODE_LEAF) capture_result(one, node);
      execute_and_discard(L, one);
    }
    whole->entries[i].node = NULL;
    node_release(node);
  }
  whole->count = 0;
}

static void shorten_backlog(lua_State *L, Queue *queue) {
  Capture *capture = capture_push(L, queue);
  Node *chosen[BACKLOG_CAPACITY];
  int count = backlog_cut(queue, chosen);
  for (int i = 0; i < count; i++) capture_result(capture, chosen[i]);
  capture_finish(L, capture);
  if (count > 0) {
    bool has_schedule = launch_cache_push_known(L, capture);
    lua_pop(L, 1);
    if (backlog_is_irregular(queue, capture_hash(capture), has_schedule)) execute_apart(L, capture);
  }
  execute_and_discard(L, capture);
}

void array_defer(lua_State *L, Array *array, Node *node, bool is_urgent) {
  array_set_node(L, array, node);
  if (is_urgent || node->height >= MOST_HEIGHT || shape_size(&node->layout.shape) == 0) {
    array_evaluate(L, array);
    return;
  }
  node_join_backlog(node, array->queue);
  if (backlog_is_due(array->queue)) shorten_backlog(L, array->queue);
}

static cl_int transfer_plainly(Array *destination, const Array *source) {
  const Layout *layout = &destination->layout;
  Queue *queue = destination->queue;
  Node *node = array_node(source);
  if (!node) return CL_OUT_OF_HOST_MEMORY;
  Block *former = destination->storage->block;
  former->refs++;
  size_t offset = (size_t)layout->offset, size = layout_bytes(layout);
  cl_int status = storage_detach(destination->storage, queue, layout_span(layout), true);
  Block *block = destination->storage->block;
  if (status == CL_SUCCESS && node->kind == NODE_SCALAR)
    status = transfer_fill(queue, block, offset, size, &node->scalar, layout->dtype->size, NULL);
  else if (status == CL_SUCCESS)
    status = transfer_copy(queue, block, offset, node->snapshot.block,
                           (size_t)node->layout.offset - node->snapshot.shift, size, NULL);
  if (status != CL_SUCCESS) destination->storage->block = former;
  block_release(status == CL_SUCCESS ? former : block);
  node_release(node);
  return status;
}

static bool is_plain_transfer(const Array *destination, const Array *source) {
  const Layout *to = &destination->layout, *from = &source->layout;
  if (from->dtype != to->dtype) return false;
  if (is_unstored(source))
    return source->node->kind == NODE_SCALAR && layout_equal(from, &source->node->layout) &&
           can_fill(destination->queue, to);
  return layout_bytes(to) <= LARGEST_PLAIN_TRANSFER && layout_bytes(from) == layout_bytes(to) &&
         layout_is_contiguous(to) && layout_is_contiguous(from);
}

/* Whether a write to the view would first copy much of its block, for the sake of pending reads. */
static bool would_copy(const Array *view) {
  const Block *block = view->storage->block;
  if (storage_is_shared(view->storage) || layout_bytes(&view->layout) == block->size ||
      2 * layout_bytes(&view->layout) < block->size)
    return false;
  for (const Snapshot *each = block->snapshots; each; each = each->next)
    if (spans_overlap(each->span, layout_span(&view->layout))) return true;
  return false;
}

/* A stencil writes most of the array that it reads. It is cheaper to write all of a new block, with
   the old values round the new ones, than to copy the block first. Gives false if that cannot be.
 */
static bool capture_framed(Capture *capture, const Array *destination, const Array *source) {
  Storage *storage = destination->storage;
  const Layout *box = &destination->layout;
  Layout base;
  IndexMap map;
  if (!would_copy(destination) || !shape_equal(&source->layout.shape, &box->shape) ||
      !index_map_of_box(box, storage->block->size, &base, &map))
    return false;
  Node *values = array_node(source);
  if (source->layout.dtype != box->dtype)
    values = node_operation(&operations[OP_cast], box->dtype, &box->shape, &values, &box->dtype);
  Node *framed =
      node_pad(&base.shape, map.start, BORDER_CONSTANT, values, node_leaf(storage->block, &base));
  capture->has_failed |= !framed;
  if (framed) capture_output(capture, ENTRY_OUTPUT, storage, &base, capture_node(capture, framed));
  node_release(framed);
  return true;
}

static void assign(lua_State *L, Array *destination, Array *source) {
  if (shape_size(&destination->layout.shape) == 0) return;
  if (is_plain_transfer(destination, source)) {
    storage_make_room_to_detach(L, destination->storage, destination->queue);
    cl_int status;
    WITH_RECOVERY(L, status, transfer_plainly(destination, source));
    check_status(L, status, "write to the array");
    return;
  }
  Capture *capture = capture_push(L, destination->queue);
  if (!capture_framed(capture, destination, source))
    capture_output(capture, ENTRY_OUTPUT, destination->storage, &destination->layout,
                   capture_array(capture, source));
  execute_and_discard(L, capture);
}

void array_assign(lua_State *L, Array *destination, Array *source) {
  const Layout *to = &destination->layout, *from = &source->layout;
  array_check_writable(L, destination);
  array_check_context(L, source, destination->queue);
  if (!shape_fits(&from->shape, &to->shape))
    fail(L, "cannot assign shape %s to shape %s", shape_describe(L, &from->shape),
         shape_describe(L, &to->shape));
  if (from->dtype != to->dtype && !(dtype_is_scalar(from->dtype) && dtype_is_scalar(to->dtype)))
    fail(L, "cannot convert %s to %s", from->dtype->name, to->dtype->name);
  assign(L, destination, source);
}

Array *array_copy(lua_State *L, Array *source) {
  Array *copy = array_create(L, source->queue, source->layout.dtype, &source->layout.shape);
  assign(L, copy, source);
  return copy;
}
