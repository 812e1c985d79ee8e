/* A weighted histogram on a CPU. A work-item takes one chunk and fills its own row of `totals`, so
   it needs no atomics. Another kernel then sums the rows. The first input is the bin, counted from
   0. Expects Bin, its unsigned type, Total, WEIGHT(in, lane) and SPARE_BINS, which follow each row.
 */

#include "common/chunks.cl"

#if HAS_VECTORS

#define VECTORS 4
#define FETCH_AHEAD 512

/* Works out the bins of several vectors, and only then adds to them. A lane that is loaded just
   after its vector was stored would wait for that store. */
INLINE Index count_some(const Args *args, Cursor c, Index run, Bin bins, global Total *histogram) {
  const int total = LESSER(run, 16 * VECTORS), vectors = CEIL_DIV(total, 16);
  const int ahead = run >= FETCH_AHEAD + 16 * VECTORS ? FETCH_AHEAD : 0;
  LANES_OF(uint) places[VECTORS];
  InputVectors in[VECTORS];
  int16 has_counted = 0;
  FOR_ROLLED (int v = 0; v < vectors; v++, c.at[AXES - 1] += 16) {
    const int count = LESSER(total - 16 * v, 16);
    Cursor later = c;
    later.at[AXES - 1] += ahead;
    fetch_early(args, later);
    load_vector(args, c, count, &in[v]);
    const BinVector given = CAST_16(BinVector, in[v].in1);
    const int16 is_counted = CAST_16(int16, given < bins) & (LANE_NUMBERS(int) < count);
    /* What is out of range goes to a spare bin, as a branch for each element would be mispredicted.
       Each lane has its own, so that the additions do not wait for each other. */
    places[v].all = is_counted ? CAST_16(uint16, given) : (uint)bins + LANE_NUMBERS(uint);
    has_counted |= is_counted;
  }
  if (!ANY_16(has_counted)) return total;
  FOR_ROLLED (int v = 0; v < vectors; v++)
    FOR_UNROLLED (int l = 0; l < 16; l++) histogram[places[v].each[l]] += WEIGHT(in[v], [l]);
  return total;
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
