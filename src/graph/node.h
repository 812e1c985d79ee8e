/* The graph of a pending expression. Nothing here calls Lua; NULL means out of memory. */
#ifndef LUNACL_NODE_H
#define LUNACL_NODE_H

#include "graph/operation.h"
#include "memory/storage.h"

typedef enum {
  NODE_LEAF,      /* Elements of a block, as they were when the node was made. */
  NODE_SCALAR,    /* The same value everywhere. */
  NODE_INDEX,     /* Each element's position, by the layout's strides. It has no memory. */
  NODE_OPERATION, /* An elementwise operation on operands that broadcast. */
  NODE_REDUCTION, /* Its operand combined along some axes, which stay with an extent of 1. */
  NODE_VIEW,      /* A slice, transpose, flip or broadcast of its operand. */
  NODE_PAD,       /* Its operand shifted and extended by a border. A second operand is the fill. */
  NODE_GATHER,    /* Its first operand at the positions, from 0, that the second has. */
  NODE_CALL,      /* A function of lua/lunacl/codegen/calls.lua, applied to each element. */
  NODE_KINDS
} NodeKind;

typedef enum { BORDER_CONSTANT, BORDER_CLAMP, BORDER_WRAP, BORDER_REFLECT, BORDER_MIRROR } Border;
extern const char *const border_names[];

enum { NO_AXIS = -1, LABEL_CAPACITY = 16 };

/* How the index of a view, a pad or a gather gives the index into its first operand. */
typedef struct {
  int8_t source_axis[MAX_AXES]; /* The operand's axis that each axis moves along, or NO_AXIS. */
  int64_t step[MAX_AXES];       /* How far each axis moves along it. */
  int64_t start[MAX_AXES];      /* The operand's index at the first element. */
} IndexMap;

struct Node {
  int refs;
  NodeKind kind;
  Runtime *runtime;
  Layout layout;
  int operand_count;
  Node *operands[MAX_OPERANDS];
  const DType *operand_types[MAX_OPERANDS]; /* Each operand is converted to this first. */
  const Operation *operation;               /* An operation and a reduction have one. */
  unsigned axes;                            /* A bit for each axis that is reduced or gathered. */
  Border border;
  int definition; /* The function that a call applies, or twice a small power's exponent. */
  union {
    Snapshot snapshot;
    uint64_t scalar;
    IndexMap map;
    char label[LABEL_CAPACITY]; /* What profiles name a reduction or a call. */
  };

  /* The arrays that are this node or views of it. They share the storage once one is stored. */
  int arrays;
  Storage *storage;

  int times_computed; /* How many launches have computed it without storing it. */
  int waiting;        /* The nodes that use it and have never been computed. */

  /* These describe the graph below it; see `node_measure`. */
  int height;
  int expanded_height;   /* The height of the part that is much larger than what it reads. */
  int64_t largest_input; /* The elements in the largest leaf or reduction. */
  int64_t held_bytes;    /* The bytes of the leaves, each counted once for every path to it. */
  bool is_summary;       /* It comes from a reduction, or from a small part of a large array. */
  uint64_t measured_at;  /* The runtime's count of stored nodes, when these were worked out. */

  Queue *queue; /* Counted. It is set while the node is in that queue's backlog. */
  Node *earlier, *later;
  bool is_heavy;

  uint64_t visit;
  int slot; /* Its number during that visit. */
};

Node *node_leaf(Block *block, const Layout *layout);
Node *node_scalar(Runtime *runtime, const DType *dtype, const Shape *shape, uint64_t bytes);
Node *node_index(Runtime *runtime, const Layout *layout);

/* These take over their operands, also on failure, when any of them may be NULL. */
Node *node_operation(const Operation *operation, const DType *dtype, const Shape *shape,
                     Node *const *operands, const DType *const *operand_types);
Node *node_reduction(const Operation *operation, unsigned axes, const char *label, Node *operand);
Node *node_view(const Shape *shape, const IndexMap *map, Node *operand);
Node *node_pad(const Shape *shape, const int64_t *before, Border border, Node *operand, Node *fill);
Node *node_gather(const Shape *shape, const IndexMap *map, int axis, Node *operand, Node *indices);
Node *node_call(int definition, const char *label, const Layout *layout, Node *const *operands,
                int count);

Node *node_retain(Node *node);
void node_release(Node *node);

/* Call when the state closes. */
void nodes_close(Runtime *runtime);

/* Brings the fields that describe the graph below the node up to date. Storing any node shortens
   the graph below its users. */
void node_measure(Node *node);

/* Whether it takes a kernel to compute, as opposed to being read or only renumbered. */
bool node_has_work(const Node *node);

/* Notes that a launch has computed the node. */
void node_mark_computed(Node *node);

/* The node's values are now in the block, so whatever shares the node reads them from there. */
void node_become_leaf(Node *node, Block *block);

/* A node is in a backlog from when it is made until it is first computed; see backlog.h. */
void node_join_backlog(Node *node, Queue *queue);
void node_leave_backlog(Node *node);

#endif
