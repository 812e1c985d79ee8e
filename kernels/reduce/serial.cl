/* Folds rows on a CPU. A work-item takes one chunk, or a batch of short rows. Blocks are folded
   in LANES independent accumulators, which vectorise, and joined pairwise for accuracy.
   Expects reduce/job.cl and deliver(s, job, row, number, item). */

#ifndef BLOCK
#define BLOCK 2048
#endif
#ifndef LANES
#define LANES 64
#endif

INLINE Item fold_run(const Streams *s, Cursor c, Index i, Index run, Index n) {
  Item total;
  Index k = 1;
  if (COMMUTES && run >= LANES) {
    Item lanes[LANES];
    for (int l = 0; l < LANES; l++) lanes[l] = map(s, load(s, c, l), i + l, n);
    for (k = LANES; k + LANES <= run; k += LANES)
      for (int l = 0; l < LANES; l++)
        lanes[l] = combine(s, lanes[l], map(s, load(s, c, k + l), i + k + l, n));
    FOR_UNROLLED (int width = LANES / 2; width > 0; width /= 2)
      for (int l = 0; l < width; l++) lanes[l] = combine(s, lanes[l], lanes[l + width]);
    total = lanes[0];
  } else {
    total = map(s, load(s, c, 0), i, n);
  }
  for (; k < run; k++) total = combine(s, total, map(s, load(s, c, k), i + k, n));
  return total;
}

KERNEL lunacl_fold(JOB_PARAMETERS) {
  const Streams s = STREAMS;
  const Job job = JOB;
  const Chunk part = chunk_of_task(&job, get_group_id(0) * job.batch);
  Cursor c = {{0}};
  if (job.length > 0) c = seek(&s, part.row * job.length + part.first);
  for (Index row = part.row; row < LESSER(part.row + job.batch, job.rows); row++) {
    Cascade cascade;
    cascade_start(&cascade);
    for (Index i = part.first; i < part.end;) {
      const Index run = run_length(&s, c, LESSER(part.end - i, BLOCK));
      cascade_add(&s, &cascade, fold_run(&s, c, i, run, job.length));
      advance(&s, &c, run);
      i += run;
    }
    deliver(&s, &job, row, part.number, cascade_total(&s, &cascade));
  }
}
