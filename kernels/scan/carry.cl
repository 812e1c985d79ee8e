/* The middle of a scan, which reduces, then scans: each partial becomes the fold of those before
   it. No work-item waits for another, results repeat, and a scan may run in place.
   Expects emit(args, in, item, before, is_exclusive, i, n) and result_of(item). */

#include "common/warp.cl"
#include "reduce/job.cl"

INLINE void deliver(const Args *args, const Job *job, Index row, Index number, Item item) {
  *partial_of(job, row, number) = item;
}

INLINE Item carry_into(const Args *args, const Job *job, Index row, Index number) {
  if (number == 0) return neutral(args); /* as a ?:, llvmpipe gets this wrong for 8-bit items */
  return *partial_of(job, row, number);
}

/* Given the last item of a chunk. */
INLINE void deliver_total(const Job *job, Index row, Index end, Item item) {
  if (job->has_total && end == job->length) job->results[row] = result_of(item);
}

INLINE void carry_through(const Args *args, global Item *items, Index first, Index end,
                          Item carry) {
  for (; first < end; first += HANDFUL) {
    Item some[HANDFUL], within = neutral(args);
    FOR_UNROLLED (int k = 0; k < HANDFUL; k++) some[k] = items[LESSER(first + k, end - 1)];
    FOR_UNROLLED (int k = 0; k < HANDFUL; k++) {
      if (first + k < end) items[first + k] = combine(args, carry, within);
      within = combine(args, within, some[k]);
    }
    carry = combine(args, carry, within);
  }
}

KERNEL lunacl_join(JOB_PARAMETERS) {
  const Args args = ARGS;
  const Job job = JOB;
  const Index first = get_global_id(0) * job.batch;
  for (Index row = first; row < LESSER(first + job.batch, job.rows); row++)
    carry_through(&args, partial_of(&job, row, 0), 0, job.chunks, neutral(&args));
}

#if GROUP > 1
KERNEL lunacl_join_by_group(JOB_PARAMETERS) {
  local Item shared[GROUP];
  const Args args = ARGS;
  const Job job = JOB;
  const Chunk share = share_of_partials(&job);
  global Item *items = partial_of(&job, share.row, 0);
  Item total;
  const Item before =
      group_scan(&args, shared, reduce_partials(&args, items, share.first, share.end), &total);
  carry_through(&args, items, share.first, share.end, before);
}
#endif
