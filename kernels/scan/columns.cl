/* Scans rows that lie side by side in memory, in the strips of reduce/columns.cl. */

#include "scan/carry.cl"
#include "reduce/columns.cl"

INLINE Outputs scan_one(const Streams *s, const Job *job, Inputs in, Index i, Item start,
                        Item *done) {
  const Item before = combine(s, start, *done);
  *done = combine(s, *done, map(s, in, i, job->length));
  return emit(s, in, combine(s, start, *done), before, job->is_exclusive, i, job->length);
}

KERNEL lunacl_scan(JOB_PARAMETERS) {
  const Streams s = STREAMS;
  const Job job = JOB;
  const Chunk part = strip_of_task(&job);
  if (part.number >= job.chunks) return;
  const Index width = LESSER(WIDTH, job.rows - part.row);
  Item starts[WIDTH], done[WIDTH];
  EACH_ROW (k, width) {
    starts[k] = carry_into(&s, &job, part.row + k, part.number);
    done[k] = neutral(&s);
  }
  for (Index i = part.first; i < part.end; i++) {
    Cursor c = seek(&s, i * job.rows + part.row);
#ifdef STRIP
    for (Index next = 0; next < width;) {
      const Index run = run_length(&s, c, width - next);
      for (Index k = 0; k < run; k++)
        store(&s, c, k, scan_one(&s, &job, load(&s, c, k), i, starts[next + k], &done[next + k]));
      advance(&s, &c, run);
      next += run;
    }
#else
    Inputs in[PACK];
    Outputs out[PACK];
    load_pack(&s, c, in);
    EACH_ROW (k, width) out[k] = scan_one(&s, &job, in[k], i, starts[k], &done[k]);
    store_pack(&s, c, out);
#endif
  }
  EACH_ROW (k, width) deliver_total(&job, part.row + k, part.end, combine(&s, starts[k], done[k]));
}
