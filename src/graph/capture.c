#include "graph/capture.h"

#include <stdlib.h>
#include <string.h>

/* A reduction of more elements than this is stored whenever it is computed, since that is cheap. */
enum { LONGEST_UNSTORED_REDUCTION = 16 };

/* An expansion, such as the differences of all pairs, costs more to store than to compute again,
   unless it is small. The other limits keep a loop that starts from one from computing its whole
   past at every turn. */
enum { LARGEST_SMALL_EXPANSION = 1 << 14 };
enum { MOST_EXPANDED_HEIGHT = 32, MOST_RECOMPUTATIONS = 8, MOST_EARLIER_TURNS = 1 };

/* An entry has an extent, a stride or step, and a start for each axis, and an offset. */
enum { MOST_ENTRY_INTEGERS = 3 * MAX_AXES + 1 };

/* The capture that was released last is kept, so that most evaluations allocate nothing. */
static Capture **spare_capture(lua_State *L) {
  static const char key = 0;
  return state_part(L, &key, sizeof(Capture *));
}

static void capture_free(Capture *capture) {
  if (!capture) return;
  free(capture->key_room.items);
  free(capture->entry_room.items);
  free(capture->integer_room.items);
  free(capture->temporary_room.items);
  free(capture->value_room.items);
  free(capture);
}

typedef struct {
  Capture *capture, **spare;
} CaptureObject;

static void drop(void *self) {
  CaptureObject *object = self;
  Capture *capture = object->capture;
  if (!capture) return;
  /* Going backward frees users before their operands, so no release recurses. */
  for (int i = capture->count - 1; i >= 0; i--) {
    node_release(capture->entries[i].node);
    storage_release(capture->entries[i].storage);
    block_release(capture->entries[i].former_block);
  }
  for (int i = 0; i < capture->temporary_count; i++) storage_release(capture->temporaries[i]);
  queue_release(capture->queue);
  capture_free(*object->spare);
  *object->spare = capture;
}

static const Kind capture_kind = {.name = "capture", .size = sizeof(CaptureObject), .drop = drop};

Capture *capture_push(lua_State *L, Queue *queue) {
  CaptureObject *object = object_new(L, &capture_kind);
  object->spare = spare_capture(L);
  Capture *capture = *object->spare ? *object->spare : calloc(1, sizeof *capture);
  if (!capture) fail(L, "not enough memory");
  *object->spare = NULL;
  object->capture = capture;
  capture->queue = queue_retain(queue);
  capture->visit = ++queue->runtime->graph_visit;
  capture->has_failed = false;
  capture->count = capture->integer_count = capture->temporary_count = 0;
  return capture;
}

Capture *capture_check(lua_State *L, int index) {
  return ((CaptureObject *)object_check(L, index, &capture_kind))->capture;
}

static void *reserve(Capture *capture, Room *room, size_t bytes) {
  if (bytes <= room->capacity) return room->items;
  void *items = realloc(room->items, 2 * bytes);
  if (items) *room = (Room){items, 2 * bytes};
  capture->has_failed |= !items;
  return room->items;
}

bool capture_reserve(Capture *capture, int integers, int temporaries, size_t value_bytes) {
  capture->integers = reserve(capture, &capture->integer_room, (size_t)integers * sizeof(int64_t));
  capture->values = reserve(capture, &capture->value_room, value_bytes);
  capture->temporaries =
      reserve(capture, &capture->temporary_room, (size_t)temporaries * sizeof(Storage *));
  while (!capture->has_failed && capture->temporary_count < temporaries)
    capture->temporaries[capture->temporary_count++] = NULL;
  return !capture->has_failed;
}

/* Gives the new entry's key, or NULL if out of memory. */
static Key *add_entry(Capture *capture, int kind, const DType *dtype, const Shape *shape) {
  size_t count = (size_t)capture->count + 1;
  capture->keys = reserve(capture, &capture->key_room, count * sizeof(Key));
  capture->entries = reserve(capture, &capture->entry_room, count * sizeof(Entry));
  if (!capture_reserve(capture, capture->integer_count + MOST_ENTRY_INTEGERS, 0, 0)) return NULL;
  capture->entries[capture->count] = (Entry){0};
  Key *key = &capture->keys[capture->count++];
  *key = (Key){.kind = (uint8_t)kind,
               .dtype = dtype,
               .ndim = (uint8_t)shape->ndim,
               .first_integer = capture->integer_count};
  for (int axis = 0; axis < shape->ndim; axis++)
    key->unit_axes |= (uint8_t)((shape->extent[axis] == 1) << axis);
  return key;
}

/* description.c reads the integers in the order that they are added. */
static void add_integers(Capture *capture, const int64_t *integers, int count) {
  for (int i = 0; i < count; i++) capture->integers[capture->integer_count++] = integers[i];
}

static void add_layout(Capture *capture, const Layout *layout) {
  add_integers(capture, layout->shape.extent, layout->shape.ndim);
  add_integers(capture, layout->stride, layout->shape.ndim);
  add_integers(capture, &layout->offset, 1);
}

static void add_particulars(Capture *capture, Key *key, const Node *node) {
  const Shape *shape = &node->layout.shape;
  switch (node->kind) {
  case NODE_LEAF:
  case NODE_INDEX: add_layout(capture, &node->layout); break;
  case NODE_SCALAR: add_integers(capture, shape->extent, shape->ndim); break;
  case NODE_REDUCTION: memcpy(key->label, node->label, sizeof key->label); break;
  case NODE_CALL:
    memcpy(key->label, node->label, sizeof key->label);
    add_integers(capture, shape->extent, shape->ndim);
    break;
  case NODE_VIEW:
  case NODE_PAD:
  case NODE_GATHER:
    memcpy(key->source_axis, node->map.source_axis, (size_t)shape->ndim);
    add_integers(capture, shape->extent, shape->ndim);
    add_integers(capture, node->map.step, shape->ndim);
    add_integers(capture, node->map.start, node->operands[0]->layout.shape.ndim);
    break;
  default: break;
  }
}

/* The entry of another leaf that reads the same elements, or -1. Only recent entries are searched,
   so that a large graph takes linear time. */
static int find_same_leaf(const Capture *capture, const Node *leaf) {
  for (int i = capture->count - 1; i >= 0 && i >= capture->count - 512; i--) {
    if (capture->keys[i].kind != NODE_LEAF) continue;
    const Node *other = capture->entries[i].node;
    if (other->snapshot.block == leaf->snapshot.block &&
        layout_equal(&other->layout, &leaf->layout))
      return i;
  }
  return -1;
}

int capture_node(Capture *capture, Node *node) {
  if (node->visit == capture->visit) return node->slot;
  int same = node->kind == NODE_LEAF ? find_same_leaf(capture, node) : -1;
  if (same >= 0) return same;
  int operands[MAX_OPERANDS] = {0};
  node_measure(node);
  for (int i = 0; i < node->operand_count; i++)
    operands[i] = capture_node(capture, node->operands[i]);
  Key *key = add_entry(capture, node->kind, node->layout.dtype, &node->layout.shape);
  if (!key) return 0;
  key->operation = node->operation ? (uint8_t)node->operation->id : 0;
  key->axes = (uint8_t)node->axes;
  key->border = (uint8_t)node->border;
  key->definition = node->definition;
  key->operand_count = (uint8_t)node->operand_count;
  Entry *entry = &capture->entries[capture->count - 1];
  for (int i = 0; i < node->operand_count; i++) {
    const Node *operand = node->operands[i];
    bool is_earlier =
        operand->expanded_height > 0 && operand->times_computed > node->times_computed;
    int turns = capture->entries[operands[i]].earlier_turns + is_earlier;
    if (turns > entry->earlier_turns) entry->earlier_turns = turns;
    key->operands[i] = operands[i];
    key->operand_types[i] = node->operand_types[i];
    capture->entries[operands[i]].waiting += node->times_computed == 0;
  }
  add_particulars(capture, key, node);
  node->visit = capture->visit;
  node->slot = capture->count - 1;
  entry->node = node_retain(node);
  if (node->kind == NODE_SCALAR) entry->scalar = node->scalar;
  return node->slot;
}

int capture_array(Capture *capture, const Array *array) {
  Node *node = array_node(array);
  capture->has_failed |= !node;
  int entry = node ? capture_node(capture, node) : 0;
  node_release(node);
  return entry;
}

void capture_result(Capture *capture, Node *node) {
  int entry = capture_node(capture, node);
  if (!capture->has_failed) capture->keys[entry].is_result = true;
}

static void set_operand(Capture *capture, Key *key, int operand) {
  key->operand_count = 1;
  key->operands[0] = operand;
  key->operand_types[0] = capture->keys[operand].dtype;
}

int capture_use(Capture *capture, EntryKind kind, int operand) {
  Key *key = add_entry(capture, kind, NULL, &(Shape){0});
  if (!key) return 0;
  set_operand(capture, key, operand);
  return capture->count - 1;
}

int capture_plan(Capture *capture, const Shape *shape, const int *order, int64_t row_length) {
  Key *key = add_entry(capture, ENTRY_PLAN, NULL, shape);
  if (!key) return 0;
  for (int place = 0; place < shape->ndim; place++) key->source_axis[place] = (int8_t)order[place];
  add_integers(capture, shape->extent, shape->ndim);
  add_integers(capture, &row_length, 1);
  return capture->count - 1;
}

int capture_output(Capture *capture, EntryKind kind, Storage *storage, const Layout *layout,
                   int operand) {
  Key *key = add_entry(capture, kind, layout->dtype, &layout->shape);
  if (!key) return 0;
  if (operand >= 0) set_operand(capture, key, operand);
  add_layout(capture, layout);
  Span span = layout_span(layout);
  capture->entries[capture->count - 1] =
      (Entry){.storage = storage_retain(storage),
              .span = span,
              .overwrites = kind == ENTRY_OUTPUT && span.end - span.begin == layout_bytes(layout)};
  return capture->count - 1;
}

static bool fits_memory(const Capture *capture, const Node *node) {
  return layout_bytes(&node->layout) <= capture->queue->context->pool.largest;
}

static bool is_large_expansion(Node *node) {
  node_measure(node);
  return node->expanded_height > 0 && node->expanded_height <= MOST_EXPANDED_HEIGHT &&
         shape_size(&node->layout.shape) > LARGEST_SMALL_EXPANSION;
}

bool capture_can_store(const Capture *capture, Node *node) {
  return node_has_work(node) && fits_memory(capture, node) && !is_large_expansion(node);
}

static bool is_worth_storing(const Capture *capture, const Entry *entry) {
  Node *node = entry->node;
  if (!node_has_work(node) || !fits_memory(capture, node)) return false;
  if (node->kind == NODE_REDUCTION &&
      shape_size(&node->operands[0]->layout.shape) >
          LONGEST_UNSTORED_REDUCTION * shape_size(&node->layout.shape))
    return true;
  bool is_awaited = node->waiting > entry->waiting && node->held_bytes > 0;
  if (!is_awaited && !(node->times_computed > 0 && entry->is_reused)) return false;
  return !is_large_expansion(node) || node->times_computed >= MOST_RECOMPUTATIONS ||
         entry->earlier_turns > MOST_EARLIER_TURNS;
}

/* Of a part of the graph that is computed a second time, only the top is stored. So is the top of
   any part within it that has been computed more often still. */
void capture_finish(lua_State *L, Capture *capture) {
  if (capture->has_failed) fail(L, "not enough memory");
  for (int i = capture->count - 1; i >= 0; i--) {
    Key *key = &capture->keys[i];
    const Entry *entry = &capture->entries[i];
    if (entry->node && !key->is_result) key->is_result = is_worth_storing(capture, entry);
    bool is_new = !entry->node || entry->node->times_computed == 0;
    bool passes_on = is_new || (entry->is_reused && !key->is_result);
    for (int k = 0; k < key->operand_count; k++) {
      Entry *operand = &capture->entries[key->operands[k]];
      operand->is_reused |=
          passes_on || operand->node->times_computed > entry->node->times_computed;
    }
  }
}

uint64_t capture_hash(const Capture *capture) {
  uint64_t hash = 0;
  for (const Key *key = capture->keys; key < capture->keys + capture->count; key++) {
    uint64_t word = (uintptr_t)key->dtype + ((uint64_t)key->operands[1] << 54) +
                    ((uint64_t)key->operands[0] << 46) + ((uint64_t)key->operation << 38) +
                    ((uint64_t)key->unit_axes << 30) + ((uint64_t)key->axes << 22) + key->kind;
    hash = (hash ^ hash >> 29 ^ word) * 0x9e3779b97f4a7c15U;
  }
  return hash >> 32;
}

void capture_complete(Capture *capture) {
  for (int i = 0; i < capture->count; i++) {
    Entry *entry = &capture->entries[i];
    /* A finalizer may have stored the node meanwhile. */
    if (!entry->node || entry->node->kind == NODE_LEAF) continue;
    if (capture->keys[i].is_result)
      node_become_leaf(entry->node, entry->storage->block);
    else
      node_mark_computed(entry->node);
  }
}

void capture_open(lua_State *L) {
  spare_capture(L);
  object_register(L, &capture_kind, NULL);
}

void capture_close(lua_State *L) {
  capture_free(*spare_capture(L));
}
