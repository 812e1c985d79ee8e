#include "graph/node.h"

#include <stdlib.h>

static Node *node_new(NodeKind kind, const Layout *layout) {
  Node *node = malloc(sizeof *node);
  if (node) *node = (Node){.refs = 1, .kind = kind, .layout = *layout};
  return node;
}

Node *node_leaf(Block *block, const Layout *layout) {
  Node *node = node_new(NODE_LEAF, layout);
  if (node) snapshot_take(&node->snapshot, block, layout_span(layout));
  return node;
}

Node *node_scalar(const DType *dtype, const Shape *shape, uint64_t bytes) {
  Layout layout = layout_contiguous(dtype, shape);
  Node *node = node_new(NODE_SCALAR, &layout);
  if (node) node->scalar = bytes;
  return node;
}

Node *node_index(const Layout *layout) {
  return node_new(NODE_INDEX, layout);
}

Node *node_operation(const Operation *operation, const DType *dtype, const Shape *shape,
                     Node *const *operands, const DType *const *operand_types) {
  Layout layout = layout_contiguous(dtype, shape);
  Node *node = node_new(NODE_OPERATION, &layout);
  bool is_whole = node != NULL;
  for (int i = 0; i < operation->arity; i++) is_whole = is_whole && operands[i];
  if (!is_whole) {
    for (int i = 0; i < operation->arity; i++) node_release(operands[i]);
    free(node);
    return NULL;
  }
  node->operation = operation;
  for (int i = 0; i < operation->arity; i++) {
    node->operands[i] = operands[i];
    node->operand_types[i] = operand_types[i];
  }
  return node;
}

Node *node_retain(Node *node) {
  node->refs++;
  return node;
}

static void release_operands(Node *node) {
  for (int i = 0; i < MAX_OPERANDS; i++) {
    node_release(node->operands[i]);
    node->operands[i] = NULL;
  }
}

void node_release(Node *node) {
  if (!node || --node->refs > 0) return;
  release_operands(node);
  snapshot_release(&node->snapshot);
  free(node);
}

void node_become_leaf(Node *node, Block *block) {
  release_operands(node);
  node->kind = NODE_LEAF;
  node->layout = layout_contiguous(node->layout.dtype, &node->layout.shape);
  snapshot_take(&node->snapshot, block, layout_span(&node->layout));
}

void node_unconsume(Node *node) {
  if (!node || !node->consumed) return;
  node->consumed = false;
  for (int i = 0; i < MAX_OPERANDS; i++) node_unconsume(node->operands[i]);
}

bool nodes_read_alike(const Node *a, const Node *b) {
  return a->kind == b->kind && a->snapshot.block == b->snapshot.block &&
         layout_equal(&a->layout, &b->layout);
}

typedef struct {
  uint64_t visit;
  GraphSize size;
  const Node *seen[MAX_BUFFERS];
  int seen_count;
} Counter;

static void count_array(Counter *counter, const Node *node) {
  for (int i = 0; i < counter->seen_count; i++)
    if (nodes_read_alike(counter->seen[i], node)) return;
  if (counter->seen_count < MAX_BUFFERS) counter->seen[counter->seen_count++] = node;
  counter->size.arrays++;
}

static void count_node(Counter *counter, Node *node) {
  if (node->visit == counter->visit) return;
  node->visit = counter->visit;
  switch (node->kind) {
  case NODE_LEAF:
  case NODE_INDEX: count_array(counter, node); break;
  case NODE_SCALAR: counter->size.scalars++; break;
  case NODE_OPERATION:
    counter->size.operations++;
    for (int i = 0; i < node->operation->arity; i++) count_node(counter, node->operands[i]);
    break;
  }
}

GraphSize graph_size(Runtime *runtime, Node *const *roots, int count) {
  Counter counter = {.visit = ++runtime->graph_visit};
  for (int i = 0; i < count; i++)
    if (roots[i])
      count_node(&counter, roots[i]);
    else
      counter.size.arrays++;
  return counter.size;
}

bool graph_fits(GraphSize size, int ndim) {
  return size.operations <= MAX_OPERATIONS && size.scalars <= MAX_SCALARS &&
         size.arrays <= MAX_BUFFERS && size.arrays * (2 + ndim) <= MAX_ARRAY_ARGUMENTS;
}
