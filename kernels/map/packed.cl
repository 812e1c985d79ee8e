/* Elementwise work for GPUs: neighbouring work-items take neighbouring 16-byte packs, and each
   loads all of its packs before it stores any. Expects transform(args, in, i). */

#ifndef PACKS
#define PACKS 2
#endif

#ifndef BAND
#define BAND 64
#endif
#ifndef ACROSS
#define ACROSS 4
#endif

#define TILE (GROUP * PACKS * PACK)

/* Where an array is strided along the last axis, it is likely dense along the one before. Then the
   packs go in bands of BAND rows, ACROSS at a time, so a warp reads and writes whole sectors. */
INLINE Index place_of_turn(const Args *args, Index turn) {
#if IS_CROSSED
  const Index width = args->extent[AXES - 1] / PACK, pack = turn / PACK;
  const Index top = quotient(quotient(pack, width), BAND) * BAND, within = pack - top * width;
  const Index height = LESSER(BAND, quotient(args->size, args->extent[AXES - 1]) - top);
  const Index left =
      (height == BAND ? within / (BAND * ACROSS) : quotient(within, height * ACROSS)) * ACROSS;
  const Index rest = within - left * height, across = LESSER(ACROSS, width - left);
  const Index row = across == ACROSS ? rest / ACROSS : quotient(rest, across);
  return ((top + row) * width + left + rest - row * across) * PACK + turn % PACK;
#else
  return turn;
#endif
}

KERNEL lunacl_map(PLAN_PARAMETERS) {
  const Args args = ARGS;
  const Index tile = (Index)get_group_id(0) * TILE;
  if (tile + TILE > args.size) {
    for (Index turn = tile + get_local_id(0); turn < args.size; turn += GROUP) {
      const Index i = place_of_turn(&args, turn);
      const Cursor c = seek(&args, i);
      store(&args, c, 0, transform(&args, load(&args, c, 0), i));
    }
    return;
  }

  const Index first = tile + get_local_id(0) * PACK;
  Index places[PACKS];
  Cursor c[PACKS];
  Inputs in[PACKS][PACK];
  FOR_UNROLLED (int p = 0; p < PACKS; p++) {
    places[p] = place_of_turn(&args, first + p * GROUP * PACK);
    c[p] = seek(&args, places[p]);
    load_pack(&args, c[p], in[p]);
  }
  FOR_UNROLLED (int p = 0; p < PACKS; p++) {
    Outputs out[PACK];
    FOR_UNROLLED (int k = 0; k < PACK; k++) out[k] = transform(&args, in[p][k], places[p] + k);
    store_pack(&args, c[p], out);
  }
}
