#include "graph/node.h"

#include <stdlib.h>

#include "base/text.h"

/* A node is an expansion if it has this many times the elements of its largest input. It is heavy
   if it keeps this many times its own bytes alive. */
enum { EXPANSION_FACTOR = 4, HEAVY_FACTOR = 8 };

/* Keeping a smaller array alive for the sake of a part of it costs little. */
enum { SMALLEST_LARGE_BYTES = 64 << 10 };

enum { MOST_SPARE_NODES = 2048 };

#define MOST_HELD_BYTES ((int64_t)1 << 60)

const char *const border_names[] = {"constant", "clamp", "wrap", "reflect", "mirror", NULL};

/* The collector frees nodes in bursts, which is the slow case for malloc, so some are kept. */
static Node *node_new(Runtime *runtime, NodeKind kind, const Layout *layout) {
  Node *node = runtime->spare_nodes;
  if (node) {
    runtime->spare_nodes = node->later;
    runtime->spare_node_count--;
  } else {
    node = malloc(sizeof *node);
  }
  if (node) *node = (Node){.refs = 1, .runtime = runtime, .kind = kind, .layout = *layout};
  return node;
}

static void node_free(Node *node) {
  Runtime *runtime = node->runtime;
  if (runtime->spare_node_count == MOST_SPARE_NODES) {
    free(node);
    return;
  }
  node->later = runtime->spare_nodes;
  runtime->spare_nodes = node;
  runtime->spare_node_count++;
}

void nodes_close(Runtime *runtime) {
  for (Node *next; runtime->spare_nodes; runtime->spare_nodes = next) {
    next = runtime->spare_nodes->later;
    free(runtime->spare_nodes);
  }
}

static int64_t greater(int64_t a, int64_t b) {
  return a > b ? a : b;
}

static bool is_small_part(int64_t part_bytes, size_t whole_bytes) {
  return whole_bytes >= SMALLEST_LARGE_BYTES && (int64_t)whole_bytes > HEAVY_FACTOR * part_bytes;
}

static void measure_leaf(Node *node) {
  const Layout *layout = &node->layout;
  node->largest_input = 1;
  for (int axis = 0; axis < layout->shape.ndim; axis++)
    if (layout->stride[axis] != 0) node->largest_input *= layout->shape.extent[axis];
  node->held_bytes = node->largest_input * (int64_t)layout->dtype->size;
  node->is_summary = is_small_part(node->held_bytes, node->snapshot.block->size);
  if (node->is_summary) node->held_bytes = (int64_t)node->snapshot.block->size;
  node->height = node->expanded_height = 0;
}

static void measure_anew(Node *node) {
  node->measured_at = node->runtime->stored_nodes;
  node->height = node->expanded_height = 0;
  node->largest_input = node->held_bytes = 0;
  node->is_summary =
      node->kind == NODE_REDUCTION ||
      (node->kind == NODE_VIEW && is_small_part((int64_t)layout_bytes(&node->layout),
                                                layout_bytes(&node->operands[0]->layout)));
  int expanded_below = 0;
  for (int i = 0; i < node->operand_count; i++) {
    Node *operand = node->operands[i];
    node_measure(operand);
    node->height = (int)greater(node->height, operand->height + 1);
    expanded_below = (int)greater(expanded_below, operand->expanded_height);
    node->largest_input = greater(node->largest_input, operand->largest_input);
    node->held_bytes += operand->held_bytes;
    node->is_summary |= operand->is_summary;
  }
  if (node->held_bytes > MOST_HELD_BYTES) node->held_bytes = MOST_HELD_BYTES;
  int64_t size = shape_size(&node->layout.shape);
  if (node->kind == NODE_INDEX || node->largest_input > size) node->largest_input = size;
  if (size > EXPANSION_FACTOR * node->largest_input) node->expanded_height = expanded_below + 1;
}

void node_measure(Node *node) {
  if (node->operand_count > 0 && node->measured_at != node->runtime->stored_nodes)
    measure_anew(node);
}

Node *node_leaf(Block *block, const Layout *layout) {
  Node *node = node_new(block->context->runtime, NODE_LEAF, layout);
  if (!node) return NULL;
  snapshot_take(&node->snapshot, block, layout_span(layout));
  measure_leaf(node);
  return node;
}

Node *node_scalar(Runtime *runtime, const DType *dtype, const Shape *shape, uint64_t bytes) {
  Layout layout = layout_contiguous(dtype, shape);
  Node *node = node_new(runtime, NODE_SCALAR, &layout);
  if (node) node->scalar = bytes;
  return node;
}

Node *node_index(Runtime *runtime, const Layout *layout) {
  Node *node = node_new(runtime, NODE_INDEX, layout);
  if (node) measure_anew(node);
  return node;
}

/* With no dtype, the node has that of its first operand. */
static Node *node_with_operands(NodeKind kind, const DType *dtype, const Shape *shape,
                                Node *const *operands, int count) {
  bool is_whole = true;
  for (int i = 0; i < count; i++) is_whole = is_whole && operands[i];
  Node *node = NULL;
  if (is_whole && count > 0) {
    Layout layout = layout_contiguous(dtype ? dtype : operands[0]->layout.dtype, shape);
    node = node_new(operands[0]->runtime, kind, &layout);
  }
  if (!node) {
    for (int i = 0; i < count; i++) node_release(operands[i]);
    return NULL;
  }
  node->operand_count = count;
  for (int i = 0; i < count; i++) {
    node->operands[i] = operands[i];
    node->operand_types[i] = operands[i]->layout.dtype;
    operands[i]->waiting++;
  }
  measure_anew(node);
  return node;
}

Node *node_operation(const Operation *operation, const DType *dtype, const Shape *shape,
                     Node *const *operands, const DType *const *operand_types) {
  Node *node = node_with_operands(NODE_OPERATION, dtype, shape, operands, operation->arity);
  if (!node) return NULL;
  node->operation = operation;
  for (int i = 0; i < operation->arity; i++) node->operand_types[i] = operand_types[i];
  return node;
}

Node *node_reduction(const Operation *operation, unsigned axes, const char *label, Node *operand) {
  if (!operand) return NULL;
  Shape shape = operand->layout.shape;
  for (int axis = 0; axis < shape.ndim; axis++)
    if (axes & 1U << axis) shape.extent[axis] = 1;
  Node *node = node_with_operands(NODE_REDUCTION, NULL, &shape, &operand, 1);
  if (!node) return NULL;
  node->operation = operation;
  node->axes = axes;
  text_copy(node->label, sizeof node->label, label);
  return node;
}

Node *node_view(const Shape *shape, const IndexMap *map, Node *operand) {
  Node *node = node_with_operands(NODE_VIEW, NULL, shape, &operand, 1);
  if (node) node->map = *map;
  return node;
}

Node *node_pad(const Shape *shape, const int64_t *before, Border border, Node *operand,
               Node *fill) {
  Node *node = node_with_operands(NODE_PAD, NULL, shape, (Node *[]){operand, fill},
                                  border == BORDER_CONSTANT ? 2 : 1);
  if (!node) return NULL;
  node->border = border;
  for (int axis = 0; axis < shape->ndim; axis++) {
    node->map.source_axis[axis] = (int8_t)axis;
    node->map.step[axis] = 1;
    node->map.start[axis] = -before[axis];
  }
  return node;
}

Node *node_gather(const Shape *shape, const IndexMap *map, int axis, Node *operand, Node *indices) {
  Node *node = node_with_operands(NODE_GATHER, NULL, shape, (Node *[]){operand, indices}, 2);
  if (!node) return NULL;
  node->map = *map;
  node->axes = 1U << axis;
  return node;
}

Node *node_call(int definition, const char *label, const Layout *layout, Node *const *operands,
                int count) {
  Node *node = node_with_operands(NODE_CALL, layout->dtype, &layout->shape, operands, count);
  if (!node) return NULL;
  node->definition = definition;
  text_copy(node->label, sizeof node->label, label);
  return node;
}

Node *node_retain(Node *node) {
  node->refs++;
  return node;
}

bool node_has_work(const Node *node) {
  return node->operand_count > 0 && node->kind != NODE_VIEW;
}

void node_mark_computed(Node *node) {
  if (node->times_computed == 0)
    for (int i = 0; i < node->operand_count; i++) node->operands[i]->waiting--;
  if (node->times_computed < INT16_MAX) node->times_computed++;
  node_leave_backlog(node);
}

static void release_operands(Node *node) {
  node_mark_computed(node);
  for (int i = 0; i < node->operand_count; i++) node_release(node->operands[i]);
  node->operand_count = 0;
}

void node_release(Node *node) {
  if (!node || --node->refs > 0) return;
  if (node->queue) node->queue->backlog.freed_count++;
  release_operands(node);
  if (node->kind == NODE_LEAF) snapshot_release(&node->snapshot);
  node_free(node);
}

void node_become_leaf(Node *node, Block *block) {
  release_operands(node);
  node->kind = NODE_LEAF;
  node->operation = NULL;
  node->axes = 0;
  node->definition = 0;
  node->border = BORDER_CONSTANT;
  node->layout = layout_contiguous(node->layout.dtype, &node->layout.shape);
  snapshot_take(&node->snapshot, block, layout_span(&node->layout));
  measure_leaf(node);
  node->runtime->stored_nodes++;
}

void node_join_backlog(Node *node, Queue *queue) {
  Backlog *backlog = &queue->backlog;
  node->queue = queue_retain(queue);
  node->earlier = backlog->latest;
  if (node->earlier) node->earlier->later = node;
  backlog->latest = node;
  backlog->count++;
  node->is_heavy = node->held_bytes > HEAVY_FACTOR * (int64_t)layout_bytes(&node->layout);
  if (node->is_heavy && backlog->heavy_count++ == 0)
    backlog->live_bytes = queue->runtime->live_bytes;
}

void node_leave_backlog(Node *node) {
  Queue *queue = node->queue;
  if (!queue) return;
  *(node->later ? &node->later->earlier : &queue->backlog.latest) = node->earlier;
  if (node->earlier) node->earlier->later = node->later;
  queue->backlog.count--;
  queue->backlog.heavy_count -= node->is_heavy;
  node->queue = NULL;
  node->earlier = node->later = NULL;
  queue_release(queue);
}
