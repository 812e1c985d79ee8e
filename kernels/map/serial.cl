/* Elementwise work on a CPU. A work-item takes one chunk, in runs that the compiler vectorises.
   Expects transform(args, in, i), which returns the outputs of element i. */

#define BAND 64   /* The rows in a tile. */
#define ACROSS 16 /* The columns in a tile. */

/* A chunk longer than ALIGN_ABOVE is rounded up to a multiple of ALIGNMENT elements, so that
   work-items do not write to the same cache line. */
#define ALIGN_ABOVE 1024
#define ALIGNMENT 64

/* An array that is strided along the last axis is probably contiguous along the one before, as
   after a transpose. Going in tiles then uses all of each cache line. A work-item takes the tiles
   that start within its chunk. */
INLINE void map_tiles(const Args *args, Index first, Index end) {
  const Index width = args->extent[AXES - 1], rows = args->size / width;
  for (Index top = first / width / BAND * BAND; top * width < end; top += BAND) {
    const Index height = LESSER(BAND, rows - top), skipped = GREATER(first - top * width, 0);
    const Index stop = LESSER(width, CEIL_DIV(end - top * width, height));
    for (Index left = CEIL_DIV(skipped, height * ACROSS) * ACROSS; left < stop; left += ACROSS) {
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

/* The elements of a pack share one block of random bits, which is computed only once if they are
   unrolled together. This maps whole packs if that applies, and returns the first element left. */
INLINE Index map_random_packs(const Args *args, Index first, Index end) {
  const Index packs = HAS_DRAWS && AXES == 1 && first % PACK == 0 ? (end - first) / PACK : 0;
  for (Index p = first / PACK; p < first / PACK + packs; p++) {
    const Cursor c = {{p * PACK}};
    FOR_UNROLLED (int k = 0; k < PACK; k++)
      store(args, c, k, transform(args, load(args, c, k), p * PACK + k));
  }
  return first + GREATER(packs, 0) * PACK;
}

INLINE void map_runs(const Args *args, Index first, Index end) {
  Cursor c = seek(args, first);
  for (Index i = first; i < end;) {
    const Index run = run_length(args, c, end - i);
    for (Index k = 0; k < run; k++) store(args, c, k, transform(args, load(args, c, k), i + k));
    advance(args, &c, run);
    i += run;
  }
}

KERNEL lunacl_map(PLAN_PARAMETERS) {
  const Args args = ARGS;
  const Index even = CEIL_DIV(args.size, get_num_groups(0));
  const Index chunk_size = even > ALIGN_ABOVE ? CEIL_DIV(even, ALIGNMENT) * ALIGNMENT : even;
  const Index first = get_group_id(0) * chunk_size, end = LESSER(first + chunk_size, args.size);
  if (IS_CROSSED) {
    if (first < end) map_tiles(&args, first, end);
    return;
  }
  map_runs(&args, map_random_packs(&args, first, end), end);
}
