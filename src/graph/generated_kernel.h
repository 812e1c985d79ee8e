/* A routine is a generated kernel with its launch geometry. Contexts cache routines, so a routine
   holds no Context. */
#ifndef LUNACL_ROUTINE_H
#define LUNACL_ROUTINE_H

#include "graph/plan.h"

typedef struct {
  State *state;
  cl_kernel handle;
  size_t group; /* work-items in a group */
  size_t tile;  /* elements that a group covers, where the core launches it */
  char label[NAME_CAPACITY];
  Speed speed;
} Routine;

/* An argument after the plan's: scratch memory, or else a long. */
typedef struct {
  Storage *storage;
  cl_long number;
} Extra;

Routine *routine_check(lua_State *L, int index);
cl_int routine_run(Routine *routine, size_t groups, Plan *plan, const Extra *extras,
                   int extra_count);

/* Whether a smaller group might be accepted where this status came back. */
bool routine_was_refused(const Routine *routine, cl_int status);

/* Counts a launch, and waits for it if LUNACL_DEBUG asks for that. */
cl_int launch_enqueued(Queue *queue);

void routine_open(lua_State *L);

#endif
