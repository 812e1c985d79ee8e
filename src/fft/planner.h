/* Has VkFFT plan a transform. Its OpenCL calls are only recorded, so that lunacl can build the
   kernels through its own cache, and launch them in the order of its own queues. */
#ifndef LUNACL_PLANNER_H
#define LUNACL_PLANNER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A transform of complex numbers along the middle axis of [outer][length][inner], from the input to
   the output. The length has no prime factor above 13. */
typedef struct {
  size_t outer, length, inner;
  bool is_double, is_inverse;
  size_t vendor_id, group, local_bytes, group_limits[3]; /* What VkFFT is told of the device. */
  size_t aimed_group, coalesced_bytes;                   /* At 0, VkFFT chooses these. */
} Transform;

enum { MOST_RECORDS = 64, MOST_LAUNCHES = 16, FFT_PARAMETERS = 3 };

/* A buffer, or a program and its one kernel. The first two of a recording are the input and the
   output. Another buffer with no bytes is scratch memory. */
typedef struct Record {
  char *bytes; /* A table's contents, or a program's source. */
  size_t size;
  const struct Record *arguments[FFT_PARAMETERS];
} Record;

typedef struct {
  Record kernel;
  size_t global[3], group[3];
} RecordedLaunch;

typedef struct {
  const Transform *transform;
  Record records[MOST_RECORDS];
  RecordedLaunch launches[MOST_LAUNCHES];
  int record_count, launch_count;
} Recording;

/* Fills a zeroed recording, and gives 0 or else VkFFT's error code. Clear it in either case. */
int recording_make(Recording *recording, const Transform *transform);
void recording_clear(Recording *recording);

#endif
