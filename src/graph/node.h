/* The graph of a pending expression. Nothing here calls Lua; NULL means out of memory. */
#ifndef LUNACL_NODE_H
#define LUNACL_NODE_H

#include "graph/operation.h"
#include "memory/storage.h"

typedef enum {
  NODE_LEAF,   /* Elements of a block, as they were when the node was made. */
  NODE_SCALAR, /* The same value everywhere. */
  NODE_INDEX,  /* Each element's position, by the layout's strides. It has no memory. */
  NODE_OPERATION
} NodeKind;

typedef struct Node {
  int refs;
  NodeKind kind;
  Layout layout;
  bool consumed; /* Some launch has computed it already. */
  uint64_t visit;
  int slot; /* Its number during that visit. */
  Snapshot snapshot;
  uint64_t scalar;
  const Operation *operation;
  struct Node *operands[MAX_OPERANDS];
  const DType *operand_types[MAX_OPERANDS]; /* Each operand is converted to this first. */
} Node;

/* What one kernel would have to hold. */
typedef struct {
  int operations, scalars, arrays;
} GraphSize;

/* Past these limits, part of an expression is evaluated. They keep a kernel's arguments within
   OpenCL's 1024 bytes, and bound the kernels of a loop that feeds on its own result. */
enum { MAX_OPERATIONS = 40, MAX_SCALARS = 32, MAX_BUFFERS = 16, MAX_ARRAY_ARGUMENTS = 72 };

Node *node_leaf(Block *block, const Layout *layout);
Node *node_scalar(const DType *dtype, const Shape *shape, uint64_t bytes);
Node *node_index(const Layout *layout);

/* Takes over the operands, also on failure, when any of them may be NULL. */
Node *node_operation(const Operation *operation, const DType *dtype, const Shape *shape,
                     Node *const *operands, const DType *const *operand_types);

Node *node_retain(Node *node);
void node_release(Node *node);

/* The node's values are now in the block, so whatever shares the node reads them from there. */
void node_become_leaf(Node *node, Block *block);

/* Undoes what a plan noted, when it was not launched after all. Takes NULL too. */
void node_unconsume(Node *node);

bool nodes_read_alike(const Node *a, const Node *b);

/* A NULL root stands for a stored array. */
GraphSize graph_size(Runtime *runtime, Node *const *roots, int count);
bool graph_fits(GraphSize size, int ndim);

#endif
