/* Folds rows that lie side by side in memory, as a matrix's columns do: element i of row r is at
   place i * rows + r. A work-item takes one chunk of a strip of neighbouring rows: STRIP of them on
   a CPU, one pack on a GPU. Expects reduce/job.cl and deliver(args, job, row, number, item). */

#ifdef STRIP
#define WIDTH STRIP
#define EACH_ROW(k, width) for (Index k = 0; k < (width); k++)
#else
#define WIDTH PACK
#define EACH_ROW(k, width) FOR_UNROLLED (int k = 0; k < PACK; k++)
#endif

/* Its `row` is the strip's first. Past the last task, it is empty. */
INLINE Chunk strip_of_task(const Job *job) {
  const Index strips = PIECES(job->rows, WIDTH), task = get_global_id(0);
  return chunk_at(job, task % strips * WIDTH, task / strips);
}

/* Folds in elements i to i + steps - 1 of each row. Several at once keep more loads in flight. */
#define STEPS 4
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
  const Chunk part = strip_of_task(&job);
  if (part.number >= job.chunks) return;
  const Index width = LESSER(WIDTH, job.rows - part.row);
  Item totals[WIDTH];
  EACH_ROW (k, width) totals[k] = neutral(&args);
  Index i = part.first;
  for (; i + STEPS <= part.end; i += STEPS)
    reduce_steps(&args, &job, part.row, width, i, STEPS, totals);
  for (; i < part.end; i++) reduce_steps(&args, &job, part.row, width, i, 1, totals);
  EACH_ROW (k, width) deliver(&args, &job, part.row + k, part.number, totals[k]);
}
