/* Adds up weights by bin. Each group fills a row of `totals`, and the rows are then summed.
   On a CPU a group is one work-item, which owns its row. On a GPU a group only counts, in local
   memory. Expects Total and weight_of(in); the first input is the bin, from 0. */

#define BIN_PARAMETERS PLAN_PARAMETERS, global Total *restrict totals, long bins, long chunk

#define PACKS 4
#define STEP (GROUP * PACKS * PACK)

INLINE void count_one(local uint *own, Inputs in, long bins) {
  if ((ulong)in.in1 < bins) atomic_inc(&own[(int)in.in1]);
}

/* `chunk` is a multiple of the pack. */
KERNEL lunacl_bins(BIN_PARAMETERS) {
  local uint own[MOST_BINS];
  const Args args = ARGS;
  for (int bin = get_local_id(0); bin < bins; bin += GROUP) own[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  Index next = get_group_id(0) * chunk;
  const Index end = LESSER(next + chunk, args.size);
  for (; next + STEP <= end; next += STEP) {
    Inputs in[PACKS][PACK];
    FOR_UNROLLED (int p = 0; p < PACKS; p++)
      load_pack(&args, seek(&args, next + (p * GROUP + get_local_id(0)) * PACK), in[p]);
    FOR_UNROLLED (int k = 0; k < PACKS * PACK; k++) count_one(own, in[k / PACK][k % PACK], bins);
  }
  for (next += get_local_id(0); next < end; next += GROUP)
    count_one(own, load(&args, seek(&args, next), 0), bins);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int bin = get_local_id(0); bin < bins; bin += GROUP)
    totals[get_group_id(0) * bins + bin] = own[bin];
}
