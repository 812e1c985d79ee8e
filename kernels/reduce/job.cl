/* What the kernels of a reduction or a scan share: the description of the job, and pairwise
   summation. launch/reduce_scan.lua fills in the job.

   A job has `rows` independent rows of `length` elements. Each row is cut into `chunks` chunks of
   `chunk_size` elements. The reduction of a range is its aggregate. The aggregates of the chunks
   are stored between kernels as the partials.

   Expects:
     Item, Result          the types of an accumulator and of a row's result
     neutral(args)         the identity of `combine`
     combine(args, a, b)   an associative operation, where `a` comes before `b`
     map(args, in, i, n)   the Item of element i, in a row of n
     COMMUTES              whether `combine` may take its operands in any order */

#include "warp/lanes.cl"

typedef struct {
  Index rows, length, chunk_size, chunks;
  Index batch;                  /* The rows for each work-item, where it takes whole rows. */
  global Item *partials;        /* [row][chunk] */
  global Result *results;       /* [row] */
  bool is_exclusive, has_total; /* For scans. Only with has_total are `results` written. */
} Job;

/* A kernel that declares JOB_PARAMETERS gathers them with `const Job job = JOB`. */
#define JOB_PARAMETERS \
  PLAN_PARAMETERS, long rows, long length, long chunk_size, long chunks, long batch, \
      global Item *partials, global Result *results, long is_exclusive, long has_total
#define JOB \
  { rows, length, chunk_size, chunks, batch, partials, results, is_exclusive != 0, has_total != 0 }

/* Chunk number `index` of a row holds the row's elements in [first, end). */
typedef struct {
  Index row, index, first, end;
} Chunk;

INLINE Chunk chunk_at(const Job *job, Index row, Index index) {
  const Index first = index * job->chunk_size;
  const Chunk chunk = {row, index, first, first + LESSER(job->chunk_size, job->length - first)};
  return chunk;
}

/* Tasks number the chunks of all rows, row by row. */
INLINE Chunk chunk_of_task(const Job *job, Index task) {
  return chunk_at(job, task / job->chunks, task % job->chunks);
}

INLINE global Item *partial_of(const Job *job, Index row, Index index) {
  return job->partials + (row * job->chunks + index);
}

/* Pairwise summation of a stream of items, which keeps their order. Its rounding error grows with
   the logarithm of their number. The stack holds one subtotal for each set bit of `count`. */
typedef struct {
  Item stack[32];
  uint count, depth;
} Pairwise;

INLINE void pairwise_start(Pairwise *pairwise) {
  pairwise->count = pairwise->depth = 0;
}

INLINE void pairwise_add(const Args *args, Pairwise *pairwise, Item item) {
  for (uint carries = pairwise->count++; carries & 1; carries >>= 1)
    item = combine(args, pairwise->stack[--pairwise->depth], item);
  pairwise->stack[pairwise->depth++] = item;
}

INLINE Item pairwise_total(const Args *args, Pairwise *pairwise) {
  if (pairwise->depth == 0) return neutral(args);
  Item total = pairwise->stack[--pairwise->depth];
  while (pairwise->depth > 0) total = combine(args, pairwise->stack[--pairwise->depth], total);
  return total;
}

/* Partials are read this many at a time, so that the loads overlap. */
#define PARTIALS_AT_ONCE 8

/* Returns the aggregate of the partials in [first, end). */
INLINE Item reduce_partials(const Args *args, global const Item *items, Index first, Index end) {
  Pairwise pairwise;
  pairwise_start(&pairwise);
  for (; first < end; first += PARTIALS_AT_ONCE) {
    Item loaded[PARTIALS_AT_ONCE];
    FOR_UNROLLED (int k = 0; k < PARTIALS_AT_ONCE; k++)
      loaded[k] = items[LESSER(first + k, end - 1)];
    FOR_UNROLLED (int k = 1; k < PARTIALS_AT_ONCE; k++)
      if (first + k < end) loaded[0] = combine(args, loaded[0], loaded[k]);
    pairwise_add(args, &pairwise, loaded[0]);
  }
  return pairwise_total(args, &pairwise);
}

#if GROUP > 1
/* Returns this work-item's range of partials, where a work-group takes one row. */
INLINE Chunk partials_of_work_item(const Job *job) {
  const Index each = CEIL_DIV(job->chunks, GROUP), first = LOCAL_ID * each;
  const Chunk range = {
      .row = get_group_id(0), .first = first, .end = LESSER(first + each, job->chunks)};
  return range;
}
#endif
