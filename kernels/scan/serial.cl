/* Scans rows on a CPU. A work-item takes one chunk, or a batch of short rows. Each stretch is
   scanned from nothing and then joined to the carry, so small floats are not lost beside it. */

#include "scan/carry.cl"
#include "reduce/serial.cl"

#define STRETCH 256

KERNEL lunacl_scan(JOB_PARAMETERS) {
  const Streams s = STREAMS;
  const Job job = JOB;
  const Chunk part = chunk_of_task(&job, get_group_id(0) * job.batch);
  Cursor c = seek(&s, part.row * job.length + part.first);
  for (Index row = part.row; row < LESSER(part.row + job.batch, job.rows); row++) {
    const Item start = carry_into(&s, &job, row, part.number);
    Item item = start, done = neutral(&s);
    for (Index i = part.first; i < part.end;) {
      const Index run = run_length(&s, c, LESSER(part.end - i, STRETCH));
      const Item carry = combine(&s, start, done);
      Item within = neutral(&s);
#pragma unroll 4
      for (Index k = 0; k < run; k++) {
        const Inputs in = load(&s, c, k);
        const Item before = item;
        within = combine(&s, within, map(&s, in, i + k, job.length));
        item = combine(&s, carry, within);
        store(&s, c, k, emit(&s, in, item, before, job.is_exclusive, i + k, job.length));
      }
      done = combine(&s, done, within);
      advance(&s, &c, run);
      i += run;
    }
    deliver_total(&job, row, part.end, item);
  }
}
