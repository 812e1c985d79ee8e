/* Elementwise work on a GPU. A work-group takes one tile. Neighbouring work-items take neighbouring
   packs, so accesses are coalesced, and each loads all its packs before it stores any.
   Expects PACKS, and transform(args, in, i), which returns the outputs of element i. */

#define BAND 64  /* The rows in a band. */
#define ACROSS 4 /* The packs that are taken from one row before moving down to the next. */

#define TILE (GROUP * PACKS * PACK)

/* Returns the element that is visited at a given turn. An array that is strided along the last axis
   is probably contiguous along the one before, as after a transpose. So the packs are then visited
   in bands of rows, which lets a warp use whole memory sectors of both kinds of array. */
INLINE Index element_at_turn(const Args *args, Index turn) {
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
  /* The last tile may be incomplete, so it goes an element at a time. */
  if (tile + TILE > args.size) {
    for (Index turn = tile + get_local_id(0); turn < args.size; turn += GROUP) {
      const Index i = element_at_turn(&args, turn);
      const Cursor c = seek(&args, i);
      store(&args, c, 0, transform(&args, load(&args, c, 0), i));
    }
    return;
  }

  const Index first = tile + get_local_id(0) * PACK;
  Index elements[PACKS];
  Cursor c[PACKS];
  Inputs in[PACKS][PACK];
  FOR_UNROLLED (int p = 0; p < PACKS; p++) {
    elements[p] = element_at_turn(&args, first + p * GROUP * PACK);
    c[p] = seek(&args, elements[p]);
    load_pack(&args, c[p], in[p]);
  }
  FOR_UNROLLED (int p = 0; p < PACKS; p++) {
    Outputs out[PACK];
    FOR_UNROLLED (int k = 0; k < PACK; k++) out[k] = transform(&args, in[p][k], elements[p] + k);
    store_pack(&args, c[p], out);
  }
}
