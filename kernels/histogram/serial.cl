/* Adds up weights by bin. Each group fills a row of `totals`, and the rows are then summed.
   On a CPU a group is one work-item, which owns its row. On a GPU a group only counts, in local
   memory. Expects Total and weight_of(in); the first input is the bin, from 0. */

#define BIN_PARAMETERS PLAN_PARAMETERS, global Total *restrict totals, long bins, long chunk

KERNEL lunacl_bins(BIN_PARAMETERS) {
  const Args args = ARGS;
  global Total *own = totals + get_group_id(0) * bins;
  for (Index bin = 0; bin < bins; bin++) own[bin] = 0;
  const Index first = get_group_id(0) * chunk, end = LESSER(first + chunk, args.size);
  Cursor c = seek(&args, first);
  for (Index i = first, run; i < end; i += run) {
    run = run_length(&args, c, end - i);
#pragma unroll 4
    for (Index k = 0; k < run; k++) {
      const Inputs in = load(&args, c, k);
      if ((ulong)in.in1 < bins) own[in.in1] += weight_of(in);
    }
    advance(&args, &c, run);
  }
}
