/* Elementwise work for CPUs: a work-item takes its share, in runs that the compiler vectorises.
   Expects transform(args, in, i), which gives the outputs of element i. */

#ifndef BAND
#define BAND 64
#endif
#ifndef ACROSS
#define ACROSS 16
#endif

/* Where an array is strided along the last axis, it is likely dense along the one before. Then the
   work goes in tiles of BAND rows by ACROSS columns, down each band, so that cache lines are used
   up. A work-item takes the tiles that start within its share. */
INLINE void map_tiles(const Args *args, Index first, Index end) {
  const Index width = args->extent[AXES - 1], rows = args->size / width;
  for (Index top = first / width / BAND * BAND; top * width < end; top += BAND) {
    const Index height = LESSER(BAND, rows - top), skipped = GREATER(first - top * width, 0);
    const Index stop = LESSER(width, PIECES(end - top * width, height));
    for (Index left = PIECES(skipped, height * ACROSS) * ACROSS; left < stop; left += ACROSS) {
      const Index run = LESSER(ACROSS, width - left);
      Cursor c = seek(args, top * width + left);
      for (Index i = top * width + left; i < (top + height) * width; i += width) {
        for (Index k = 0; k < run; k++) store(args, c, k, transform(args, load(args, c, k), i + k));
        advance(args, &c, width - left);
        c.at[AXES - 1] = left;
      }
    }
  }
}

KERNEL lunacl_map(PLAN_PARAMETERS) {
  const Args args = ARGS;
  /* Chunks of whole cache lines, where there is enough work for that. */
  const Index share = PIECES(args.size, get_num_groups(0));
  const Index chunk = share > 1024 ? PIECES(share, 64) * 64 : share;
  const Index first = get_group_id(0) * chunk, end = LESSER(first + chunk, args.size);
  if (IS_CROSSED) {
    if (first < end) map_tiles(&args, first, end);
    return;
  }
  /* Neighbours share a block of random bits, which is worked out once if they go together. */
  const Index packs = HAS_DRAWS && AXES == 1 && first % PACK == 0 ? (end - first) / PACK : 0;
  for (Index p = first / PACK; p < first / PACK + packs; p++) {
    const Cursor c = {{p * PACK}};
    FOR_UNROLLED (int k = 0; k < PACK; k++)
      store(&args, c, k, transform(&args, load(&args, c, k), p * PACK + k));
  }
  const Index rest = first + GREATER(packs, 0) * PACK;
  Cursor c = seek(&args, rest);
  for (Index i = rest; i < end;) {
    const Index run = run_length(&args, c, end - i);
    for (Index k = 0; k < run; k++) store(&args, c, k, transform(&args, load(&args, c, k), i + k));
    advance(&args, &c, run);
    i += run;
  }
}
