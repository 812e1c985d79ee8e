/* A plan binds arrays and expressions to one iteration space. It yields the signature that picks
   a kernel, and the arguments to launch that kernel with. Nothing here calls Lua.

   A signature is "<header>|<streams>|<steps>|<inputs>", with commas between entries:
     header  axes, elements per pack, "int" or "long" for the index, and "buffer" if the extents,
             offsets and strides come in one buffer and not as arguments
     stream  role, dtype, access (see Stream)
     step    "load" dtype stream / "scalar" dtype / operation dtype (step type)...
     input   a step
   Streams and steps count from 1. lua/lunacl/fuse/signature.lua reads it. */
#ifndef LUNACL_PLAN_H
#define LUNACL_PLAN_H

#include "graph/array.h"

enum {
  MAX_PLAN_ARRAYS = 32,
  MAX_STREAMS = MAX_PLAN_ARRAYS + MAX_BUFFERS,
  MAX_PLAN_SCALARS = MAX_PLAN_ARRAYS + MAX_SCALARS,
  MAX_EXTRAS = 12, /* a kernel's arguments after the plan's */
  SIGNATURE_CAPACITY = 4096
};

typedef enum {
  ROLE_INPUT,  /* read element by element */
  ROLE_OUTPUT, /* written element by element */
  ROLE_TABLE,  /* a whole contiguous array, read by hand */
  ROLE_TARGET  /* a whole contiguous array, written by hand */
} Role;

typedef struct {
  Queue *queue;
  Shape shape;
  const int *order;   /* the axes from outermost to innermost, or NULL for their own order */
  int64_t row_length; /* no pack may straddle two rows; 0 if there are no rows */
  bool in_place;      /* an input that is exactly an output is read from that output */
  int count;
  Array *arrays[MAX_PLAN_ARRAYS];
  Role roles[MAX_PLAN_ARRAYS];
  struct {
    const DType *dtype;
    uint64_t bytes;
  } numbers[MAX_PLAN_ARRAYS]; /* for the inputs whose array is NULL */
} PlanRequest;

typedef struct {
  Role role;
  const DType *dtype;
  Node *node;       /* of what is read */
  Storage *storage; /* of what is written */
  Block *former;    /* what the storage held before this plan first ran */
  Span span;
  bool overwrites; /* every byte of the span, without reading any */
  /* Along the innermost axis: 'a' adjacent and aligned for packs, 'u' adjacent, 'z' the same
     element, 's' strided, 'b' strided in bytes; 'w' for a whole array. */
  char access;
  int64_t unit, offset, stride[MAX_AXES]; /* the offset in bytes, strides in units */
} Stream;

typedef struct {
  Queue *queue;
  Shape shape; /* with axes merged where every stream allows it */
  int stream_count, scalar_count;
  Stream streams[MAX_STREAMS];
  struct {
    uint64_t bytes;
    size_t size;
  } scalars[MAX_PLAN_SCALARS];
  bool has_layout_buffer;
  cl_mem layout_buffer; /* made at the first launch */
  size_t signature_length;
  char signature[SIGNATURE_CAPACITY];
} Plan;

/* The request must fit one kernel: see `evaluate_settle`. Drop the plan whatever the outcome. */
cl_int plan_build(Plan *plan, const PlanRequest *request);
void plan_drop(void *self);

/* Takes the outputs away from pending expressions, and gives them back if the launch fails. */
cl_int plan_claim_outputs(Plan *plan);
void plan_restore_outputs(Plan *plan);

/* Sets the kernel's leading arguments, and counts them in `next`. */
cl_int plan_bind(Plan *plan, cl_kernel kernel, Command *command, cl_uint *next);

#endif
