/* Predicts how long queued commands will take, so that throttle.c can limit how many are queued.

   Consecutive commands on a queue form a batch. When a batch is seen to end, its measured time over
   its predicted time corrects the estimate of each kernel in it. This needs no profiling queue. */
#ifndef LUNACL_BATCH_H
#define LUNACL_BATCH_H

#include "runtime/fence.h"

typedef struct {
  int refs;
  Fence *end;                           /* NULL until the batch is closed */
  double start;                         /* no later than the device began it, in seconds */
  double kernel_seconds, other_seconds; /* as predicted */
  double correction;                    /* 0 until the batch has ended */
  size_t commands, held_bytes;
  bool wants_timing; /* it holds a kernel that has seldom been timed */
} Batch;

/* What is known of one kernel's speed. It starts zeroed. */
typedef struct {
  double seconds_per_unit;
  uint64_t launches;
  Batch *sample; /* a batch with this kernel whose correction is still to be applied */
} Speed;

/* What one command costs. */
typedef struct {
  Speed *speed;      /* NULL unless it is a kernel */
  double units;      /* elements for a kernel, and bytes for a transfer */
  size_t held_bytes; /* host memory that it keeps alive */
} Cost;

/* NULL when out of memory. */
Batch *batch_new(void);
void batch_add(Batch *batch, const Cost *cost);
bool batch_is_full(const Batch *batch);

/* Empties the slot. `has_ended` says that the batch's work is over by now. */
void batch_drop(Batch **slot, bool has_ended);

void speed_clear(Speed *speed);

#endif
