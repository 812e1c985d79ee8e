/* Predicts how long queued commands will take, so that throttle.c can limit how many are queued.

   Consecutive commands on a queue form a batch. When a batch is seen to end, its measured time over
   its predicted time corrects the estimate of each kernel in it. This needs no profiling queue. */
#ifndef LUNACL_BATCH_H
#define LUNACL_BATCH_H

#include "runtime/fence.h"

/* What one command costs. */
typedef struct {
  Speed *speed;      /* It is NULL unless the command is a kernel. */
  double units;      /* Elements for a kernel, and bytes for a transfer. */
  size_t held_bytes; /* The host memory that it keeps alive. */
} Cost;

/* NULL when out of memory. */
Batch *batch_new(void);
void batch_add(Batch *batch, const Cost *cost);
bool batch_is_full(const Batch *batch);

/* Empties the slot. `has_ended` says that the batch's work is over by now. */
void batch_drop(Batch **slot, bool has_ended);

void speed_clear(Speed *speed);

#endif
