/* Reduces rows that are interleaved in memory, as the columns of a matrix are: element i of row r
   is at index i * rows + r. A work-item takes one chunk of each row in a strip of neighbouring
   rows. On a CPU a strip has STRIP rows. On a GPU, where STRIP is not defined, it is one pack wide.
   Expects reduce/finish.cl or scan/carry.cl. */

#ifdef STRIP
#define WIDTH STRIP
#define EACH_ROW(k, width) for (Index k = 0; k < (width); k++)
#else
#define WIDTH PACK
#define EACH_ROW(k, width) FOR_UNROLLED (int k = 0; k < PACK; k++)
#endif

/* Returns this work-item's chunk of the first row in its strip. A work-item with nothing to do gets
   an `index` past the last chunk. */
INLINE Chunk strip_of_task(const Job *job) {
  const Index strips = CEIL_DIV(job->rows, WIDTH), task = get_global_id(0);
  return chunk_at(job, task % strips * WIDTH, task / strips);
}

/* This many elements of each row are loaded together, to keep more loads in flight. */
#define STEPS 4

/* Adds elements i to i + steps - 1 of each row in the strip to `totals`. */
INLINE void reduce_steps(const Args *args, const Job *job, Index row, Index width, Index i,
                         int steps, Item *totals) {
  Cursor c[STEPS];
  FOR_UNROLLED (int j = 0; j < STEPS; j++)
    if (j < steps) c[j] = seek(args, (i + j) * job->rows + row);
#ifdef STRIP
  for (Item *next = totals; next < totals + width;) {
    const Index run = run_length(args, c[0], totals + width - next);
    for (Index k = 0; k < run; k++) {
      Item total = next[k];
      FOR_UNROLLED (int j = 0; j < STEPS; j++)
        if (j < steps)
          total = combine(args, total, map(args, load(args, c[j], k), i + j, job->length));
      next[k] = total;
    }
    FOR_UNROLLED (int j = 0; j < STEPS; j++)
      if (j < steps) advance(args, &c[j], run);
    next += run;
  }
#else
  Inputs in[STEPS][PACK];
  FOR_UNROLLED (int j = 0; j < STEPS; j++)
    if (j < steps) load_pack(args, c[j], in[j]);
  FOR_UNROLLED (int j = 0; j < STEPS; j++)
    EACH_ROW (k, width)
      if (j < steps) totals[k] = combine(args, totals[k], map(args, in[j][k], i + j, job->length));
#endif
}

KERNEL lunacl_reduce(JOB_PARAMETERS) {
  const Args args = ARGS;
  const Job job = JOB;
  const Chunk chunk = strip_of_task(&job);
  if (chunk.index >= job.chunks) return;
  const Index width = LESSER(WIDTH, job.rows - chunk.row);
  Item totals[WIDTH];
  EACH_ROW (k, width) totals[k] = neutral(&args);
  Index i = chunk.first;
  for (; i + STEPS <= chunk.end; i += STEPS)
    reduce_steps(&args, &job, chunk.row, width, i, STEPS, totals);
  for (; i < chunk.end; i++) reduce_steps(&args, &job, chunk.row, width, i, 1, totals);
  EACH_ROW (k, width) store_aggregate(&args, &job, chunk.row + k, chunk.index, totals[k]);
}
