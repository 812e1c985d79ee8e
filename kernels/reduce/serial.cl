/* Reduces rows on a CPU. A work-item takes one chunk, or a batch of short rows. It reduces BLOCK
   elements at a time, and combines the blocks by pairwise summation, for accuracy.
   Expects BLOCK, ACCUMULATORS, and reduce/finish.cl or scan/carry.cl. */

/* Reduces `run` elements from element i on. The independent accumulators let the loop vectorise,
   but they reorder the operands. */
INLINE Item reduce_run(const Args *args, Cursor c, Index i, Index run, Index n) {
  Item total;
  Index k = 1;
  if (COMMUTES && run >= ACCUMULATORS) {
    Item sums[ACCUMULATORS];
    for (int l = 0; l < ACCUMULATORS; l++) sums[l] = map(args, load(args, c, l), i + l, n);
    for (k = ACCUMULATORS; k + ACCUMULATORS <= run; k += ACCUMULATORS)
      for (int l = 0; l < ACCUMULATORS; l++)
        sums[l] = combine(args, sums[l], map(args, load(args, c, k + l), i + k + l, n));
    FOR_UNROLLED (int width = ACCUMULATORS / 2; width > 0; width /= 2)
      for (int l = 0; l < width; l++) sums[l] = combine(args, sums[l], sums[l + width]);
    total = sums[0];
  } else {
    total = map(args, load(args, c, 0), i, n);
  }
  for (; k < run; k++) total = combine(args, total, map(args, load(args, c, k), i + k, n));
  return total;
}

KERNEL lunacl_reduce(JOB_PARAMETERS) {
  const Args args = ARGS;
  const Job job = JOB;
  const Chunk chunk = chunk_of_task(&job, get_group_id(0) * job.batch);
  Cursor c = {{0}};
  if (job.length > 0) c = seek(&args, chunk.row * job.length + chunk.first);
  for (Index row = chunk.row; row < LESSER(chunk.row + job.batch, job.rows); row++) {
    Pairwise pairwise;
    pairwise_start(&pairwise);
    for (Index i = chunk.first; i < chunk.end;) {
      const Index run = run_length(&args, c, LESSER(chunk.end - i, BLOCK));
      pairwise_add(&args, &pairwise, reduce_run(&args, c, i, run, job.length));
      advance(&args, &c, run);
      i += run;
    }
    store_aggregate(&args, &job, row, chunk.index, pairwise_total(&args, &pairwise));
  }
}
