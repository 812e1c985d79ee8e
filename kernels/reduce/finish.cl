/* The end of a reduction: each row's partials are folded in a fixed order, so results repeat.
   Expects finish(args, item, n), which gives the Result. */

#include "common/warp.cl"
#include "reduce/job.cl"

INLINE void deliver(const Args *args, const Job *job, Index row, Index number, Item item) {
  if (job->chunks == 1)
    job->results[row] = finish(args, item, job->length);
  else
    *partial_of(job, row, number) = item;
}

KERNEL lunacl_join(JOB_PARAMETERS) {
  const Args args = ARGS;
  const Job job = JOB;
  const Index first = get_global_id(0) * job.batch;
  for (Index row = first; row < LESSER(first + job.batch, job.rows); row++)
    results[row] =
        finish(&args, reduce_partials(&args, partial_of(&job, row, 0), 0, job.chunks), job.length);
}

#if GROUP > 1
KERNEL lunacl_join_by_group(JOB_PARAMETERS) {
  local Item shared[GROUP];
  const Args args = ARGS;
  const Job job = JOB;
  const Chunk share = share_of_partials(&job);
  Item total;
  group_scan(&args, shared,
             reduce_partials(&args, partial_of(&job, share.row, 0), share.first, share.end),
             &total);
  if (get_local_id(0) == 0) results[share.row] = finish(&args, total, job.length);
}
#endif
