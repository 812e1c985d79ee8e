/* A plan lays arrays and expressions over one iteration space. It gives the signature that picks a
   kernel, and the values of that kernel's arguments. Nothing here calls Lua.

   A signature is "<header>|<arrays>|<steps>|<inputs>", with commas between arrays and steps:
     header  the number of axes, the elements in a pack, and "int" or "long" for the index type
     array   its role, its dtype, and the kind of its stride
     step    "load", a dtype and an array; or "scalar" and a dtype; or an operation, its dtype, and
             for each operand a step and the dtype to convert it to
     input   a step
   Arrays and steps are numbered from 1. lua/lunacl/codegen/signature.lua parses it. */
#ifndef LUNACL_PLAN_H
#define LUNACL_PLAN_H

#include "graph/array.h"

enum {
  MAX_REQUEST_ARRAYS = 32,
  MAX_PLAN_ARRAYS = MAX_REQUEST_ARRAYS + MAX_BUFFERS,
  MAX_PLAN_SCALARS = MAX_REQUEST_ARRAYS + MAX_SCALARS,
  SIGNATURE_CAPACITY = 5120
};

typedef enum {
  ROLE_INPUT,       /* It is read element by element. */
  ROLE_OUTPUT,      /* It is written element by element. */
  ROLE_WHOLE_INPUT, /* The kernel reads it through a pointer, so it must be contiguous. */
  ROLE_WHOLE_OUTPUT /* The kernel writes it through a pointer, so it must be contiguous. */
} Role;

/* How an array's elements lie along the innermost axis. */
typedef enum {
  STRIDE_ALIGNED,  /* They are adjacent, and aligned so that a pack is one access. */
  STRIDE_UNIT,     /* They are adjacent. */
  STRIDE_ZERO,     /* One element is repeated. */
  STRIDE_ELEMENTS, /* They are any whole number of elements apart. */
  STRIDE_BYTES,    /* Strides are counted in bytes, as a member of a struct needs. */
  STRIDE_NONE      /* It is a whole array, which the kernel indexes itself. */
} StrideKind;

typedef struct {
  const DType *dtype;
  uint64_t bytes;
} Scalar;

typedef struct {
  Queue *queue;
  Shape shape;
  const int *order;   /* The axes from outermost to innermost; NULL keeps their order. */
  int64_t row_length; /* No pack may cross the end of a row. It is 0 if there are no rows. */
  bool in_place;      /* An input that is the same view as an output is read from that output. */
  int count;
  Array *arrays[MAX_REQUEST_ARRAYS];
  Role roles[MAX_REQUEST_ARRAYS];
  Scalar numbers[MAX_REQUEST_ARRAYS]; /* An input whose array is NULL has its value here. */
} PlanRequest;

/* One array as the kernel sees it. An array that is read has a node, and one that is written has a
   storage. */
typedef struct {
  Role role;
  const DType *dtype;
  Node *node;
  Storage *storage;
  Block *former_block; /* The storage had this before the plan first ran. */
  Span span;
  bool overwrites; /* The kernel writes every byte of the span, and reads none. */
  StrideKind stride_kind;
  int64_t offset;                 /* In bytes. */
  int64_t unit, stride[MAX_AXES]; /* Strides are counted in units of `unit` bytes. */
} PlanArray;

typedef struct {
  Queue *queue;
  Shape shape; /* Axes are merged where every array allows it. */
  int array_count, scalar_count;
  PlanArray arrays[MAX_PLAN_ARRAYS];
  Scalar scalars[MAX_PLAN_SCALARS];
  cl_mem layout_buffer; /* The first launch makes it, if the kernel takes one. */
  size_t signature_length;
  char signature[SIGNATURE_CAPACITY];
} Plan;

/* The request must fit one kernel, which `materialize_shared_nodes` sees to. Drop the plan whatever
   the result. */
cl_int plan_build(Plan *plan, const PlanRequest *request);
void plan_drop(Plan *plan);

/* Detaches the outputs from the pending expressions that read their old values. */
cl_int plan_detach_outputs(Plan *plan);

/* Gives the outputs their old values back, after a launch has failed. */
void plan_restore_outputs(Plan *plan);

#endif
