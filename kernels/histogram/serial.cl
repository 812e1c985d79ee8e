/* A weighted histogram on a CPU. A work-item takes one chunk and fills its own row of `totals`, so
   it needs no atomics. Another kernel then sums the rows. The first input is the bin, counted from
   0. Expects Bin, its unsigned type, Total, WEIGHT(in, lane) and SPARE_BINS, which follow each row.
 */

#include "common/chunks.cl"

#if HAS_VECTORS

/* What is out of range goes to a spare bin, as a branch for each element would be mispredicted.
   Each lane has its own, so that the additions do not wait for each other. */
INLINE Index count_some(const Args *args, Cursor c, Index run, Bin bins, global Total *histogram) {
  const int count = LESSER(run, 16);
  InputVectors in;
  load_vector(args, c, count, &in);
  const BinVector given = CAST_16(BinVector, in.in1);
  const int16 is_counted = CAST_16(int16, given < bins) & (LANE_NUMBERS(int) < count);
  if (!ANY_16(is_counted)) return count;
  /* Loading each lane from memory is faster than taking it out of its register. */
  volatile LANES_OF(uint) places;
  places.all = is_counted ? CAST_16(uint16, given) : (uint)bins + LANE_NUMBERS(uint);
  FOR_UNROLLED (int l = 0; l < 16; l++) histogram[places.each[l]] += WEIGHT(in, [l]);
  return count;
}

#else

INLINE Index count_some(const Args *args, Cursor c, Index run, Bin bins, global Total *histogram) {
  for (Index k = 0; k < run; k++) {
    const Inputs in = load(args, c, k);
    if ((Bin)in.in1 < bins) histogram[in.in1] += WEIGHT(in, );
  }
  return run;
}

#endif

KERNEL lunacl_histogram(PLAN_PARAMETERS, global Total *restrict totals, long bins, long length,
                        long chunk_size, long chunks) {
  const Args args = ARGS;
  global Total *histogram = totals + get_group_id(0) * (bins + SPARE_BINS);
  for (Index bin = 0; bin < bins + SPARE_BINS; bin++) histogram[bin] = 0;
  const Chunk chunk = chunk_of_group(length, chunk_size, chunks);
  Cursor c = seek(&args, chunk.first);
  for (Index i = chunk.first, done; i < chunk.end; i += done) {
    done = count_some(&args, c, run_length(&args, c, chunk.end - i), bins, histogram);
    advance(&args, &c, done);
  }
}
