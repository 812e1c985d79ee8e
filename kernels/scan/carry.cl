/* The middle step of a reduce-then-scan. The first kernel has reduced each chunk to a partial.
   This step replaces each partial with its exclusive prefix, from which the last kernel scans the
   chunk. No work-group waits for another, results are reproducible, and a scan may run in place.
   Expects scan/items.cl. */

#include "warp/scan.cl"
#include "reduce/job.cl"

INLINE void store_aggregate(const Args *args, const Job *job, Index row, Index index, Item item) {
  *partial_of(job, row, index) = item;
}

/* Returns the aggregate of all earlier chunks of the row. */
INLINE Item prefix_of_chunk(const Args *args, const Job *job, Index row, Index index) {
  /* This must not be written with ?:. See QUIRK_MISCOMPILES_BYTE_SELECT. */
  if (index == 0) return neutral(args);
  return *partial_of(job, row, index);
}

/* `item` is the aggregate of the row up to `end`. It is stored only if that is the whole row. */
INLINE void store_row_total(const Job *job, Index row, Index end, Item item) {
  if (job->has_total && end == job->length) job->results[row] = result_of(item);
}

/* Scans the partials in [first, end) in place. The scan is exclusive, and starts from `carry`. */
INLINE void scan_partials(const Args *args, global Item *items, Index first, Index end,
                          Item carry) {
  for (; first < end; first += PARTIALS_AT_ONCE) {
    Item loaded[PARTIALS_AT_ONCE], within = neutral(args);
    FOR_UNROLLED (int k = 0; k < PARTIALS_AT_ONCE; k++)
      loaded[k] = items[LESSER(first + k, end - 1)];
    FOR_UNROLLED (int k = 0; k < PARTIALS_AT_ONCE; k++) {
      if (first + k < end) items[first + k] = combine(args, carry, within);
      within = combine(args, within, loaded[k]);
    }
    carry = combine(args, carry, within);
  }
}

/* Each work-item takes a batch of rows. */
KERNEL lunacl_combine_partials(JOB_PARAMETERS) {
  const Args args = ARGS;
  const Job job = JOB;
  const Index first = get_global_id(0) * job.batch;
  for (Index row = first; row < LESSER(first + job.batch, job.rows); row++)
    scan_partials(&args, partial_of(&job, row, 0), 0, job.chunks, neutral(&args));
}

#if GROUP > 1
/* Each work-group takes one row. */
KERNEL lunacl_combine_partials_by_group(JOB_PARAMETERS) {
  local Shared shared;
  const Args args = ARGS;
  const Job job = JOB;
  const Chunk range = partials_of_work_item(&job);
  global Item *items = partial_of(&job, range.row, 0);
  Item total;
  const Item before =
      group_scan(&args, &shared, reduce_partials(&args, items, range.first, range.end), &total);
  scan_partials(&args, items, range.first, range.end, before);
}
#endif
