/* A histogram on a GPU, with no weights. A work-group counts one chunk in local memory, and stores
   the counts in its own row of `totals`. Another kernel then sums the rows.
   The first input is the bin, counted from 0. Expects Bin, its unsigned type, Total and MAX_BINS.
 */

#include "common/chunks.cl"

typedef Bin Binning;

INLINE void count_element(local uint *histogram, Inputs in, Binning bins) {
  if ((Bin)in.in1 < bins) atomic_inc(&histogram[(int)in.in1]);
}

#include "histogram/count_range.cl"

/* `chunk_size` must be a multiple of PACK. */
KERNEL lunacl_histogram(PLAN_PARAMETERS, global Total *restrict totals, long bins, long length,
                        long chunk_size, long chunks) {
  local uint histogram[MAX_BINS];
  const Args args = ARGS;
  for (int bin = get_local_id(0); bin < bins; bin += GROUP) histogram[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const Chunk chunk = chunk_of_group(length, chunk_size, chunks);
  count_range(&args, chunk.first, chunk.end, histogram, bins);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int bin = get_local_id(0); bin < bins; bin += GROUP)
    totals[get_group_id(0) * bins + bin] = histogram[bin];
}
