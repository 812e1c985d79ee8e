/* What the kernels of a reduction or scan share. The work is `rows` sequences of `length`
   elements, each cut into `chunks` of `chunk` elements, with one partial result per chunk.

   Expects Item, Result, neutral(args), combine(args, a, b), map(args, in, i, n), and COMMUTES. */

typedef struct {
  Index rows, length, chunk, chunks;
  Index batch;            /* rows for each work-item that takes whole rows */
  global Item *partials;  /* [row][chunk] */
  global Result *results; /* [row] */
  bool is_exclusive, has_total;
} Job;

#define JOB_PARAMETERS \
  PLAN_PARAMETERS, long rows, long length, long chunk, long chunks, long batch, \
      global Item *partials, global Result *results, long is_exclusive, long has_total
#define JOB \
  { rows, length, chunk, chunks, batch, partials, results, is_exclusive != 0, has_total != 0 }

/* One chunk: the elements from `first` to before `end` of a row. */
typedef struct {
  Index row, number, first, end;
} Chunk;

INLINE Chunk chunk_at(const Job *job, Index row, Index number) {
  const Index first = number * job->chunk;
  const Chunk part = {row, number, first, first + LESSER(job->chunk, job->length - first)};
  return part;
}

INLINE Chunk chunk_of_task(const Job *job, Index task) {
  return chunk_at(job, task / job->chunks, task % job->chunks);
}

INLINE global Item *partial_of(const Job *job, Index row, Index number) {
  return job->partials + (row * job->chunks + number);
}

/* Folds a stream of items pairwise and in order, so that rounding grows with the log of their
   number. The stack holds one subtotal for each bit that is set in the count. */
typedef struct {
  Item stack[32];
  uint count, depth;
} Cascade;

INLINE void cascade_start(Cascade *cascade) {
  cascade->count = cascade->depth = 0;
}

INLINE void cascade_add(const Args *args, Cascade *cascade, Item item) {
  for (uint carries = cascade->count++; carries & 1; carries >>= 1)
    item = combine(args, cascade->stack[--cascade->depth], item);
  cascade->stack[cascade->depth++] = item;
}

INLINE Item cascade_total(const Args *args, Cascade *cascade) {
  if (cascade->depth == 0) return neutral(args);
  Item total = cascade->stack[--cascade->depth];
  while (cascade->depth > 0) total = combine(args, cascade->stack[--cascade->depth], total);
  return total;
}

/* Partials are read this many at a time, so that the loads overlap. */
#define HANDFUL 8

INLINE Item reduce_partials(const Args *args, global const Item *items, Index first, Index end) {
  Cascade cascade;
  cascade_start(&cascade);
  for (; first < end; first += HANDFUL) {
    Item some[HANDFUL];
    FOR_UNROLLED (int k = 0; k < HANDFUL; k++) some[k] = items[LESSER(first + k, end - 1)];
    FOR_UNROLLED (int k = 1; k < HANDFUL; k++)
      if (first + k < end) some[0] = combine(args, some[0], some[k]);
    cascade_add(args, &cascade, some[0]);
  }
  return cascade_total(args, &cascade);
}

/* This work-item's stretch of a row's partials, when a group shares them. */
INLINE Chunk share_of_partials(const Job *job) {
  const Index each = PIECES(job->chunks, GROUP), first = get_local_id(0) * each;
  const Chunk share = {get_group_id(0), 0, first, LESSER(first + each, job->chunks)};
  return share;
}
