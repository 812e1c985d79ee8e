/* A schedule is the launches that evaluate every capture with one key, as long as its guards hold.
   The scheduler in lua/lunacl/schedule/ writes it, and the core repeats it with no Lua code.

   The launches' sizes and arguments come from a short program of integer instructions, which starts
   from the capture's integers. Each instruction appends one more. A guard is a comparison that the
   scheduler made, together with the answer that it got. */
#ifndef LUNACL_SCHEDULE_H
#define LUNACL_SCHEDULE_H

#include "graph/capture.h"
#include "graph/generated_kernel.h"

typedef enum {
  DO_CONSTANT,
  DO_ADD,
  DO_SUBTRACT,
  DO_MULTIPLY,
  DO_DIVIDE, /* It rounds down, as Lua's does, and gives 0 for a divisor of 0. */
  DO_MINIMUM,
  DO_MAXIMUM,
  GUARD_EQUAL,
  GUARD_UNEQUAL,
  GUARD_LESS,
  GUARD_NOT_LESS
} Opcode;

typedef struct {
  Opcode opcode;
  int64_t a, b; /* The numbers of two integers, except that `a` is a constant's value. */
} Instruction;

/* Memory that a kernel takes: that of an entry, or a temporary. */
typedef struct {
  int entry, temporary; /* One of them is -1. */
  int bytes;            /* The integer that has its size, if this launch allocates it, or -1. */
  bool is_written;
  bool is_last_use; /* A temporary is released after this launch. */
} BufferArgument;

typedef enum {
  VALUE_INTEGER, /* An integer, as a long. */
  VALUE_OFFSET,  /* The same, less the distance by which a leaf's snapshot has moved. */
  VALUE_SCALAR   /* A scalar node's value. */
} ValueKind;

/* A member of the struct in which a kernel takes all its numbers. */
typedef struct {
  ValueKind kind;
  int integer, entry;
  size_t place; /* In bytes from the struct's start. */
} Value;

typedef struct Step {
  GeneratedKernel *kernel; /* It is NULL in the step of a plan, which takes any kernel. */
  int groups, elements;    /* The integers that have these counts. */
  int buffer_count, value_count;
  BufferArgument *buffers;
  Value *values;
  size_t value_bytes;
  bool has_value_buffer; /* The struct is too large for an argument, so it goes in a buffer. */
} Step;

typedef struct Schedule {
  int key_count, instruction_count, step_count, temporary_count;
  Key *keys;
  Instruction *instructions;
  Step *steps;
  size_t most_value_bytes;
  int64_t *last_integers; /* Those of the last capture that fitted, which a loop will repeat. */

  /* These belong to launch_cache.c. */
  uint64_t hash, last_used;
  struct Schedule *next;
} Schedule;

/* Replaces the table of fields on top of the stack with a schedule for the capture's key. Its
   attachments are that table, which keeps the kernels alive. */
Schedule *schedule_new(lua_State *L, const Capture *capture);

/* Whether the schedule has the capture's key and its guards hold. If so, the capture then has the
   schedule's integers. */
bool schedule_fits(Schedule *schedule, Capture *capture);

void schedule_open(lua_State *L);

#endif
