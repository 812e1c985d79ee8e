/* A plan lays arrays and pending expressions over one shape, for the kernels of a generator or a
   primitive. It is a capture whose last step has no kernel: the Lua layer launches its own there,
   and they read and write the arrays through the loader of lua/lunacl/codegen/loader.lua. */
#ifndef LUNACL_PLAN_H
#define LUNACL_PLAN_H

#include "graph/capture.h"

enum { MAX_REQUEST_ARRAYS = 32 };

typedef struct {
  Queue *queue;
  Shape shape;
  int order[MAX_AXES]; /* The axes from outermost to innermost. */
  int64_t row_length;  /* No pack may cross the end of a row. It is 0 if there are no rows. */
  bool in_place;       /* An input that is the same view as an output is read from that output. */
  bool has_vectors;    /* The loader also gives whole vectors of a CPU. */
  int count;
  struct {
    EntryKind kind;
    Array *array; /* An input that is a Lua number has none, but a dtype and bytes. */
    const DType *dtype;
    uint64_t bytes;
    int entry;
  } each[MAX_REQUEST_ARRAYS];
} PlanRequest;

/* Reads the table of `core.plan` at index 1, and leaves values on the stack. */
void plan_read_request(lua_State *L, PlanRequest *request);

/* Pushes a capture of the request, whose outputs and whole arrays must be stored. */
Capture *plan_push_capture(lua_State *L, PlanRequest *request);

/* Pushes the signature of the plan's schedule that is on top of the stack. */
void plan_push_signature(lua_State *L);

void plan_open(lua_State *L);

#endif
