/* A histogram on a GPU, with no weights. A work-group counts one chunk in local memory, and stores
   the counts in its own row of `totals`. Another kernel then sums the rows.
   The first input is the bin, counted from 0. Expects Total and MAX_BINS. */

typedef long Binning;

INLINE void count_element(local uint *histogram, Inputs in, Binning bins) {
  if ((ulong)in.in1 < bins) atomic_inc(&histogram[(int)in.in1]);
}

#include "histogram/count_range.cl"

/* `chunk_size` must be a multiple of PACK. */
KERNEL lunacl_histogram(PLAN_PARAMETERS, global Total *restrict totals, long bins,
                        long chunk_size) {
  local uint histogram[MAX_BINS];
  const Args args = ARGS;
  for (int bin = get_local_id(0); bin < bins; bin += GROUP) histogram[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const Index first = get_group_id(0) * chunk_size;
  count_range(&args, first, LESSER(first + chunk_size, args.size), histogram, bins);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int bin = get_local_id(0); bin < bins; bin += GROUP)
    totals[get_group_id(0) * bins + bin] = histogram[bin];
}
