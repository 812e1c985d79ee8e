/* A capture is a graph that is about to be evaluated, listed with each node after its operands.

   It is split in two. The key is the structure: kinds, dtypes, operations, and which axes have an
   extent of 1. The integers are the other extents, the strides and the offsets. So one schedule can
   serve many shapes, and any values of the scalars. */
#ifndef LUNACL_CAPTURE_H
#define LUNACL_CAPTURE_H

#include "graph/array.h"

/* Besides nodes, a capture lists what is done with them. */
typedef enum {
  ENTRY_OUTPUT = NODE_KINDS, /* A stored array that is written. Any operand gives its values. */
  ENTRY_PLAN,                /* The shape of a plan; see plan.h. The entries below belong to it. */
  ENTRY_INPUT,               /* Its operand is read element by element. */
  ENTRY_WHOLE_INPUT,         /* Its operand is a contiguous leaf, read through a pointer. */
  ENTRY_WHOLE_OUTPUT         /* A contiguous array that is written through a pointer. */
} EntryKind;

/* One entry's part of the key. Keys are compared as bytes, so this has no padding. */
typedef struct {
  const DType *dtype, *operand_types[MAX_OPERANDS];
  int32_t operands[MAX_OPERANDS];
  int32_t first_integer, definition;
  int8_t source_axis[MAX_AXES]; /* For a plan, this is the order of its axes. */
  char label[LABEL_CAPACITY];
  uint8_t kind, ndim, operand_count, operation, border;
  uint8_t unit_axes, axes; /* Each has a bit for every axis. */
  bool is_result;          /* Its values are stored, and the node becomes a leaf. */
} Key;

/* The rest of an entry. */
typedef struct {
  Node *node; /* Counted. */
  Storage
      *storage; /* Counted. An output has one from the start, and a result once it is written. */
  uint64_t scalar;
  Block *former_block; /* An output's storage had this before it was detached. */
  Span span;
  bool overwrites;   /* Every byte of the span is written, and none is read. */
  int waiting;       /* The node's users in this capture that have never been computed. */
  bool is_reused;    /* If the node has been computed before, something new needs it again. */
  int earlier_turns; /* How many evaluations in turn added to the expansions below it. */
} Entry;

/* A list that grows. Its memory is kept for the next capture. */
typedef struct {
  void *items;
  size_t capacity;
} Room;

typedef struct {
  Queue *queue;
  uint64_t visit;
  bool has_failed; /* Memory ran out. */
  int count, integer_count;
  Key *keys;
  Entry *entries;
  int64_t *integers; /* A schedule's own integers follow the captured ones. */
  int temporary_count;
  Storage **temporaries;        /* A schedule's, while it runs. */
  char *values;                 /* Room for a kernel's numeric arguments. */
  const struct Step *plan_step; /* Only a plan has one. Its user value keeps the schedule alive. */
  Room key_room, entry_room, integer_room, temporary_room, value_room;
} Capture;

/* Pushes an empty capture. Lua owns it, so an error leaks nothing. Release it after use. */
Capture *capture_push(lua_State *L, Queue *queue);
Capture *capture_check(lua_State *L, int index);

/* These never call Lua, and nothing may do so between them. Each gives the entry's number. */
int capture_node(Capture *capture, Node *node);
int capture_array(Capture *capture, const Array *array);
int capture_use(Capture *capture, EntryKind kind, int operand);
int capture_plan(Capture *capture, const Shape *shape, const int *order, int64_t row_length);

/* `operand` is the entry that gives the values, or -1 if a plan's kernel does. */
int capture_output(Capture *capture, EntryKind kind, Storage *storage, const Layout *layout,
                   int operand);

/* Has the node's values stored. */
void capture_result(Capture *capture, Node *node);

/* Call after the last entry. It chooses further nodes that are worth storing, or raises. */
void capture_finish(lua_State *L, Capture *capture);

/* Whether the node is work whose result could be stored at no great cost. */
bool capture_can_store(const Capture *capture, Node *node);

/* The same for all captures with equal keys. */
uint64_t capture_hash(const Capture *capture);

/* Makes room for what a schedule needs while it runs. Gives false if out of memory. */
bool capture_reserve(Capture *capture, int integers, int temporaries, size_t value_bytes);

/* Call once the launches are enqueued. The results become leaves. */
void capture_complete(Capture *capture);

void capture_open(lua_State *L);
void capture_close(lua_State *L);

#endif
