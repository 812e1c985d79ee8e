/* A weighted histogram on a CPU. A work-item takes one chunk and fills its own row of `totals`, so
   it needs no atomics. Another kernel then sums the rows.
   The first input is the bin, counted from 0. Expects Total and weight_of(in). */

KERNEL lunacl_histogram(PLAN_PARAMETERS, global Total *restrict totals, long bins,
                        long chunk_size) {
  const Args args = ARGS;
  global Total *histogram = totals + get_group_id(0) * bins;
  for (Index bin = 0; bin < bins; bin++) histogram[bin] = 0;
  const Index first = get_group_id(0) * chunk_size, end = LESSER(first + chunk_size, args.size);
  Cursor c = seek(&args, first);
  for (Index i = first, run; i < end; i += run) {
    run = run_length(&args, c, end - i);
#pragma unroll 4
    for (Index k = 0; k < run; k++) {
      const Inputs in = load(&args, c, k);
      if ((ulong)in.in1 < bins) histogram[in.in1] += weight_of(in);
    }
    advance(&args, &c, run);
  }
}
