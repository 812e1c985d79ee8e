#include "graph/schedule.h"

#include <stdlib.h>
#include <string.h>

#include "base/fields.h"

static void drop(void *self) {
  Schedule *schedule = self;
  for (int i = 0; i < schedule->step_count; i++) {
    free(schedule->steps[i].buffers);
    free(schedule->steps[i].values);
  }
  free(schedule->steps);
  free(schedule->instructions);
  free(schedule->keys);
  free(schedule->last_integers);
}

static const Kind schedule_kind = {.name = "schedule", .size = sizeof(Schedule), .drop = drop};

/* Reads a number that counts from 1 as one that counts from 0. A missing one gives -1. */
static int field_number(lua_State *L, const char *key) {
  lua_getfield(L, -1, key);
  int number = (int)lua_tointeger(L, -1) - 1;
  lua_pop(L, 1);
  return number;
}

/* Pushes a list, and gives zeroed memory for its items. */
static void *push_list(lua_State *L, const char *key, size_t item_size, int *count) {
  lua_getfield(L, -1, key);
  void *items = calloc(lua_rawlen(L, -1) + 1, item_size);
  if (!items) fail(L, "not enough memory");
  *count = (int)lua_rawlen(L, -1);
  return items;
}

/* Each of these reads the table on top of the stack. */

static Instruction read_instruction(lua_State *L) {
  static const char *const names[] = {"constant", "add",     "subtract", "multiply",
                                      "divide",   "minimum", "maximum",  "equal",
                                      "unequal",  "less",    "not_less", NULL};
  Opcode opcode = (Opcode)field_option(L, -1, "opcode", names);
  if (opcode != DO_CONSTANT)
    return (Instruction){opcode, field_number(L, "a"), field_number(L, "b")};
  lua_getfield(L, -1, "value");
  Instruction constant = {opcode, lua_tointeger(L, -1), 0};
  lua_pop(L, 1);
  return constant;
}

static BufferArgument read_buffer(lua_State *L) {
  return (BufferArgument){.entry = field_number(L, "entry"),
                          .temporary = field_number(L, "temporary"),
                          .bytes = field_number(L, "bytes"),
                          .is_written = field_boolean(L, -1, "is_written"),
                          .is_last_use = field_boolean(L, -1, "is_last_use")};
}

static Value read_value(lua_State *L) {
  static const char *const kinds[] = {"integer", "offset", "scalar", NULL};
  return (Value){.kind = (ValueKind)field_option(L, -1, "kind", kinds),
                 .integer = field_number(L, "integer"),
                 .entry = field_number(L, "entry"),
                 .place = field_size(L, -1, "place")};
}

static void read_step(lua_State *L, Step *step) {
  if (lua_getfield(L, -1, "kernel") != LUA_TNIL) step->kernel = generated_kernel_check(L, -1);
  lua_pop(L, 1);
  step->groups = field_number(L, "groups");
  step->elements = field_number(L, "elements");
  step->value_bytes = field_size(L, -1, "value_bytes");
  step->has_value_buffer = field_boolean(L, -1, "has_value_buffer");
  step->buffers = push_list(L, "buffers", sizeof(BufferArgument), &step->buffer_count);
  for (int i = 0; i < step->buffer_count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, -1, i + 1);
    step->buffers[i] = read_buffer(L);
  }
  lua_pop(L, 1);
  step->values = push_list(L, "values", sizeof(Value), &step->value_count);
  for (int i = 0; i < step->value_count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, -1, i + 1);
    step->values[i] = read_value(L);
  }
  lua_pop(L, 1);
}

Schedule *schedule_new(lua_State *L, const Capture *capture) {
  luaL_checktype(L, -1, LUA_TTABLE);
  Schedule *schedule = object_new(L, &schedule_kind);
  lua_insert(L, -2);
  schedule->keys = malloc((size_t)capture->count * sizeof(Key));
  if (!schedule->keys) fail(L, "not enough memory");
  memcpy(schedule->keys, capture->keys, (size_t)capture->count * sizeof(Key));
  schedule->key_count = capture->count;
  schedule->temporary_count = (int)field_size(L, -1, "temporary_count");

  schedule->instructions =
      push_list(L, "instructions", sizeof(Instruction), &schedule->instruction_count);
  for (int i = 0; i < schedule->instruction_count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, -1, i + 1);
    schedule->instructions[i] = read_instruction(L);
  }
  lua_pop(L, 1);

  schedule->steps = push_list(L, "steps", sizeof(Step), &schedule->step_count);
  for (int i = 0; i < schedule->step_count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, -1, i + 1);
    Step *step = &schedule->steps[i];
    read_step(L, step);
    if (step->value_bytes > schedule->most_value_bytes)
      schedule->most_value_bytes = step->value_bytes;
  }
  lua_pop(L, 1);
  lua_setiuservalue(L, -2, 1);
  return schedule;
}

static int64_t floor_divide(int64_t a, int64_t b) {
  if (b == 0 || b == -1) return (int64_t)((uint64_t)a * (uint64_t)b);
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

/* Arithmetic wraps round, as Lua's does. */
static bool run_instructions(const Schedule *schedule, int64_t *integers, int64_t *next) {
  const Instruction *end = schedule->instructions + schedule->instruction_count;
  for (const Instruction *each = schedule->instructions; each < end; each++, next++) {
    if (each->opcode == DO_CONSTANT) {
      *next = each->a;
      continue;
    }
    int64_t a = integers[each->a], b = integers[each->b];
    switch (each->opcode) {
    case DO_ADD: *next = (int64_t)((uint64_t)a + (uint64_t)b); break;
    case DO_SUBTRACT: *next = (int64_t)((uint64_t)a - (uint64_t)b); break;
    case DO_MULTIPLY: *next = (int64_t)((uint64_t)a * (uint64_t)b); break;
    case DO_DIVIDE: *next = floor_divide(a, b); break;
    case DO_MINIMUM: *next = a < b ? a : b; break;
    case DO_MAXIMUM: *next = a > b ? a : b; break;
    case GUARD_EQUAL:
    case GUARD_UNEQUAL:
      if ((a == b) != (each->opcode == GUARD_EQUAL)) return false;
      break;
    default:
      if ((a < b) != (each->opcode == GUARD_LESS)) return false;
    }
  }
  return true;
}

bool schedule_fits(Schedule *schedule, Capture *capture) {
  int given = capture->integer_count, count = given + schedule->instruction_count;
  if (schedule->key_count != capture->count ||
      memcmp(schedule->keys, capture->keys, (size_t)capture->count * sizeof(Key)) != 0 ||
      !capture_reserve(capture, count, schedule->temporary_count, schedule->most_value_bytes))
    return false;
  int64_t *last = schedule->last_integers;
  size_t bytes = (size_t)count * sizeof *last;
  if (last && memcmp(last, capture->integers, (size_t)given * sizeof *last) == 0) {
    memcpy(capture->integers, last, bytes);
    return true;
  }
  if (!run_instructions(schedule, capture->integers, capture->integers + given)) return false;
  if (!last) schedule->last_integers = last = malloc(bytes);
  if (last) memcpy(last, capture->integers, bytes);
  return true;
}

void schedule_open(lua_State *L) {
  object_register(L, &schedule_kind, NULL);
}
