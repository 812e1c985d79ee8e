/* Folds rows that lie side by side in memory, as a matrix's columns do: element i of row r is at
   place i * rows + r. A work-item takes one chunk of a strip of neighbouring rows: STRIP of them on
   a CPU, one pack on a GPU. Expects reduce/job.cl and deliver(s, job, row, number, item). */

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

INLINE void fold_step(const Streams *s, const Job *job, Index row, Index width, Index i,
                      Item *totals) {
  Cursor c = seek(s, i * job->rows + row);
#ifdef STRIP
  for (Item *next = totals; next < totals + width;) {
    const Index run = run_length(s, c, totals + width - next);
    for (Index k = 0; k < run; k++)
      next[k] = combine(s, next[k], map(s, load(s, c, k), i, job->length));
    advance(s, &c, run);
    next += run;
  }
#else
  Inputs in[PACK];
  load_pack(s, c, in);
  EACH_ROW (k, width) totals[k] = combine(s, totals[k], map(s, in[k], i, job->length));
#endif
}

KERNEL lunacl_fold(JOB_PARAMETERS) {
  const Streams s = STREAMS;
  const Job job = JOB;
  const Chunk part = strip_of_task(&job);
  if (part.number >= job.chunks) return;
  const Index width = LESSER(WIDTH, job.rows - part.row);
  Item totals[WIDTH];
  EACH_ROW (k, width) totals[k] = neutral(&s);
#ifndef STRIP
#pragma unroll 4
#endif
  for (Index i = part.first; i < part.end; i++) fold_step(&s, &job, part.row, width, i, totals);
  EACH_ROW (k, width) deliver(&s, &job, part.row + k, part.number, totals[k]);
}
