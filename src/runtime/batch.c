#include "runtime/batch.h"

#include <stdlib.h>

/* Two batches may be queued, so an interrupted script ends in about half a second. */
#define MOST_SECONDS 0.2
enum { MOST_COMMANDS = 2048, MOST_HELD_BYTES = 64 << 20 };

/* The guess for a transfer, and for a kernel until it has been timed. */
#define GUESSED_SECONDS_PER_UNIT 1e-9

/* A launch with nothing to do takes about as long as this many elements. */
enum { LAUNCH_UNITS = 1000 };

Batch *batch_new(void) {
  Batch *batch = malloc(sizeof *batch);
  if (batch) *batch = (Batch){.refs = 1, .start = os_seconds()};
  return batch;
}

static void batch_release(Batch *batch) {
  if (batch && --batch->refs == 0) free(batch);
}

void speed_clear(Speed *speed) {
  batch_release(speed->sample);
  speed->sample = NULL;
}

static void update_speed(Speed *speed, Batch *batch) {
  if (speed->launches++ == 0) speed->seconds_per_unit = GUESSED_SECONDS_PER_UNIT;
  if (speed->sample && speed->sample->correction == 0) return;
  if (speed->sample) speed->seconds_per_unit *= speed->sample->correction;
  speed_clear(speed);
  speed->sample = batch;
  batch->refs++;
}

/* A kernel's first launches say little of its later ones, so launches 2, 3, 5, 9, 17 and so on
   each end a batch. A first launch does not, since only a loop can queue work without end. */
static bool is_due_for_timing(const Speed *speed) {
  uint64_t earlier = speed->launches - 1;
  return earlier > 0 && earlier < MOST_COMMANDS && (earlier & (earlier - 1)) == 0;
}

void batch_add(Batch *batch, const Cost *cost) {
  batch->commands++;
  batch->held_bytes += cost->held_bytes;
  if (!cost->speed) {
    batch->other_seconds += cost->units * GUESSED_SECONDS_PER_UNIT;
    return;
  }
  update_speed(cost->speed, batch);
  batch->kernel_seconds += (cost->units + LAUNCH_UNITS) * cost->speed->seconds_per_unit;
  batch->wants_timing |= is_due_for_timing(cost->speed);
}

bool batch_is_full(const Batch *batch) {
  return batch->wants_timing || batch->commands >= MOST_COMMANDS ||
         batch->held_bytes >= MOST_HELD_BYTES ||
         batch->kernel_seconds + batch->other_seconds >= MOST_SECONDS;
}

void batch_drop(Batch **slot, bool has_ended) {
  Batch *batch = *slot;
  if (!batch) return;
  /* All the time goes to the kernels, even the host's, so estimates err on the slow side. */
  double seconds = has_ended && batch->kernel_seconds > 0 ? os_seconds() - batch->start : 0;
  batch->correction = seconds > 0 ? seconds / batch->kernel_seconds : 1;
  fence_assign(&batch->end, NULL);
  batch_release(batch);
  *slot = NULL;
}
