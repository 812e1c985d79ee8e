/* Folds rows on a CPU. A work-item takes one chunk, or a batch of short rows. Blocks are folded
   in LANES independent accumulators, which vectorise, and joined pairwise for accuracy.
   Expects reduce/job.cl and deliver(args, job, row, number, item). */

#ifndef BLOCK
#define BLOCK 2048
#endif
#ifndef LANES
#define LANES 64
#endif

INLINE Item reduce_run(const Args *args, Cursor c, Index i, Index run, Index n) {
  Item total;
  Index k = 1;
  if (COMMUTES && run >= LANES) {
    Item lanes[LANES];
    for (int l = 0; l < LANES; l++) lanes[l] = map(args, load(args, c, l), i + l, n);
    for (k = LANES; k + LANES <= run; k += LANES)
      for (int l = 0; l < LANES; l++)
        lanes[l] = combine(args, lanes[l], map(args, load(args, c, k + l), i + k + l, n));
    FOR_UNROLLED (int width = LANES / 2; width > 0; width /= 2)
      for (int l = 0; l < width; l++) lanes[l] = combine(args, lanes[l], lanes[l + width]);
    total = lanes[0];
  } else {
    total = map(args, load(args, c, 0), i, n);
  }
  for (; k < run; k++) total = combine(args, total, map(args, load(args, c, k), i + k, n));
  return total;
}

KERNEL lunacl_reduce(JOB_PARAMETERS) {
  const Args args = ARGS;
  const Job job = JOB;
  const Chunk part = chunk_of_task(&job, get_group_id(0) * job.batch);
  Cursor c = {{0}};
  if (job.length > 0) c = seek(&args, part.row * job.length + part.first);
  for (Index row = part.row; row < LESSER(part.row + job.batch, job.rows); row++) {
    Cascade cascade;
    cascade_start(&cascade);
    for (Index i = part.first; i < part.end;) {
      const Index run = run_length(&args, c, LESSER(part.end - i, BLOCK));
      cascade_add(&args, &cascade, reduce_run(&args, c, i, run, job.length));
      advance(&args, &c, run);
      i += run;
    }
    deliver(&args, &job, row, part.number, cascade_total(&args, &cascade));
  }
}
