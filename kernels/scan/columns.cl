/* Scans rows that are interleaved in memory, in the strips that reduce/columns.cl describes.
   Expects scan/items.cl. */

#include "scan/carry.cl"
#include "reduce/columns.cl"

/* Adds element i to the running aggregate of its chunk, and returns the element's outputs. */
INLINE Outputs scan_element(const Args *args, const Job *job, Inputs in, Index i, Item prefix,
                            Item *aggregate) {
  const Item before = combine(args, prefix, *aggregate);
  *aggregate = combine(args, *aggregate, map(args, in, i, job->length));
  return emit(args, in, combine(args, prefix, *aggregate), before, job->is_exclusive, i,
              job->length);
}

/* Scans element i of each row in the strip. */
INLINE void scan_step(const Args *args, const Job *job, Index row, Index width, Index i,
                      const Item *prefixes, Item *aggregates) {
  Cursor c = seek(args, i * job->rows + row);
#ifdef STRIP
  for (Index next = 0; next < width;) {
    const Index run = run_length(args, c, width - next);
    for (Index k = 0; k < run; k++)
      store(
          args, c, k,
          scan_element(args, job, load(args, c, k), i, prefixes[next + k], &aggregates[next + k]));
    advance(args, &c, run);
    next += run;
  }
#else
  Inputs in[PACK];
  Outputs out[PACK];
  load_pack(args, c, in);
  EACH_ROW (k, width) out[k] = scan_element(args, job, in[k], i, prefixes[k], &aggregates[k]);
  store_pack(args, c, out);
#endif
}

KERNEL lunacl_scan(JOB_PARAMETERS) {
  const Args args = ARGS;
  const Job job = JOB;
  const Chunk chunk = strip_of_task(&job);
  if (chunk.index >= job.chunks) return;
  const Index width = LESSER(WIDTH, job.rows - chunk.row);
  Item prefixes[WIDTH], aggregates[WIDTH];
  EACH_ROW (k, width) {
    prefixes[k] = prefix_of_chunk(&args, &job, chunk.row + k, chunk.index);
    aggregates[k] = neutral(&args);
  }
  for (Index i = chunk.first; i < chunk.end; i++)
    scan_step(&args, &job, chunk.row, width, i, prefixes, aggregates);
  EACH_ROW (k, width)
    store_row_total(&job, chunk.row + k, chunk.end, combine(&args, prefixes[k], aggregates[k]));
}
