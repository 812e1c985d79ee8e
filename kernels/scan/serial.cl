/* Scans rows on a CPU. A work-item takes one chunk, or a batch of short rows.
   Expects scan/items.cl, and the settings of reduce/serial.cl. */

#include "scan/carry.cl"
#include "reduce/serial.cl"

/* Each block of this many elements is scanned from the neutral value, and its prefix is added
   afterwards. Small floats would otherwise be rounded away beside a large prefix. */
#define SCAN_BLOCK 256

KERNEL lunacl_scan(JOB_PARAMETERS) {
  const Args args = ARGS;
  const Job job = JOB;
  const Chunk chunk = chunk_of_task(&job, get_group_id(0) * job.batch);
  Cursor c = seek(&args, chunk.row * job.length + chunk.first);
  for (Index row = chunk.row; row < LESSER(chunk.row + job.batch, job.rows); row++) {
    const Item chunk_prefix = prefix_of_chunk(&args, &job, row, chunk.index);
    Item item = chunk_prefix, aggregate = neutral(&args);
    for (Index i = chunk.first; i < chunk.end;) {
      const Index run = run_length(&args, c, LESSER(chunk.end - i, SCAN_BLOCK));
      const Item block_prefix = combine(&args, chunk_prefix, aggregate);
      Item within = neutral(&args);
#pragma unroll 4
      for (Index k = 0; k < run; k++) {
        const Inputs in = load(&args, c, k);
        const Item before = item;
        within = combine(&args, within, map(&args, in, i + k, job.length));
        item = combine(&args, block_prefix, within);
        store(&args, c, k, emit(&args, in, item, before, job.is_exclusive, i + k, job.length));
      }
      aggregate = combine(&args, aggregate, within);
      advance(&args, &c, run);
      i += run;
    }
    store_row_total(&job, row, chunk.end, item);
  }
}
