/* Scans rows that lie side by side in memory, in the strips of reduce/columns.cl. */

#include "scan/carry.cl"
#include "reduce/columns.cl"

INLINE Outputs scan_one(const Args *args, const Job *job, Inputs in, Index i, Item start,
                        Item *done) {
  const Item before = combine(args, start, *done);
  *done = combine(args, *done, map(args, in, i, job->length));
  return emit(args, in, combine(args, start, *done), before, job->is_exclusive, i, job->length);
}

KERNEL lunacl_scan(JOB_PARAMETERS) {
  const Args args = ARGS;
  const Job job = JOB;
  const Chunk part = strip_of_task(&job);
  if (part.number >= job.chunks) return;
  const Index width = LESSER(WIDTH, job.rows - part.row);
  Item starts[WIDTH], done[WIDTH];
  EACH_ROW (k, width) {
    starts[k] = carry_into(&args, &job, part.row + k, part.number);
    done[k] = neutral(&args);
  }
  for (Index i = part.first; i < part.end; i++) {
    Cursor c = seek(&args, i * job.rows + part.row);
#ifdef STRIP
    for (Index next = 0; next < width;) {
      const Index run = run_length(&args, c, width - next);
      for (Index k = 0; k < run; k++)
        store(&args, c, k,
              scan_one(&args, &job, load(&args, c, k), i, starts[next + k], &done[next + k]));
      advance(&args, &c, run);
      next += run;
    }
#else
    Inputs in[PACK];
    Outputs out[PACK];
    load_pack(&args, c, in);
    EACH_ROW (k, width) out[k] = scan_one(&args, &job, in[k], i, starts[k], &done[k]);
    store_pack(&args, c, out);
#endif
  }
  EACH_ROW (k, width)
    deliver_total(&job, part.row + k, part.end, combine(&args, starts[k], done[k]));
}
