/* The second step of a reduction, which combines each row's partials into its result. Their order
   is fixed, so results are reproducible.
   Expects what reduce/job.cl does, and finish(args, item, n), which returns a row's Result. */

#include "warp/scan.cl"
#include "reduce/job.cl"

/* A row of one chunk is finished at once, and needs no second kernel. */
INLINE void store_aggregate(const Args *args, const Job *job, Index row, Index index, Item item) {
  if (job->chunks == 1)
    job->results[row] = finish(args, item, job->length);
  else
    *partial_of(job, row, index) = item;
}

/* Each work-item takes a batch of rows. */
KERNEL lunacl_combine_partials(JOB_PARAMETERS) {
  const Args args = ARGS;
  const Job job = JOB;
  const Index first = get_global_id(0) * job.batch;
  for (Index row = first; row < LESSER(first + job.batch, job.rows); row++)
    results[row] =
        finish(&args, reduce_partials(&args, partial_of(&job, row, 0), 0, job.chunks), job.length);
}

#if GROUP > 1
/* Each work-group takes one row. */
KERNEL lunacl_combine_partials_by_group(JOB_PARAMETERS) {
  local Shared shared;
  const Args args = ARGS;
  const Job job = JOB;
  const Chunk range = partials_of_work_item(&job);
  Item total;
  group_scan(&args, &shared,
             reduce_partials(&args, partial_of(&job, range.row, 0), range.first, range.end),
             &total);
  if (get_local_id(0) == 0) results[range.row] = finish(&args, total, job.length);
}
#endif
