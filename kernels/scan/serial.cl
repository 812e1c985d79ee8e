/* Scans rows on a CPU. A work-item takes one chunk, or a batch of short rows. Each stretch is
   scanned from nothing and then joined to the carry, so small floats are not lost beside it. */

#include "scan/carry.cl"
#include "reduce/serial.cl"

#define STRETCH 256

KERNEL lunacl_scan(JOB_PARAMETERS) {
  const Args args = ARGS;
  const Job job = JOB;
  const Chunk part = chunk_of_task(&job, get_group_id(0) * job.batch);
  Cursor c = seek(&args, part.row * job.length + part.first);
  for (Index row = part.row; row < LESSER(part.row + job.batch, job.rows); row++) {
    const Item start = carry_into(&args, &job, row, part.number);
    Item item = start, done = neutral(&args);
    for (Index i = part.first; i < part.end;) {
      const Index run = run_length(&args, c, LESSER(part.end - i, STRETCH));
      const Item carry = combine(&args, start, done);
      Item within = neutral(&args);
#pragma unroll 4
      for (Index k = 0; k < run; k++) {
        const Inputs in = load(&args, c, k);
        const Item before = item;
        within = combine(&args, within, map(&args, in, i + k, job.length));
        item = combine(&args, carry, within);
        store(&args, c, k, emit(&args, in, item, before, job.is_exclusive, i + k, job.length));
      }
      done = combine(&args, done, within);
      advance(&args, &c, run);
      i += run;
    }
    deliver_total(&job, row, part.end, item);
  }
}
