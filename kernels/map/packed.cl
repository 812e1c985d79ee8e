/* Elementwise work for GPUs: neighbouring work-items take neighbouring 16-byte packs, and each
   loads all of its packs before it stores any. Expects transform(s, in, i). */

#ifndef PACKS
#define PACKS 2
#endif

#define TILE (GROUP * PACKS * PACK)

KERNEL lunacl_map(STREAM_PARAMETERS) {
  const Streams s = STREAMS;
  const Index tile = (Index)get_group_id(0) * TILE;
  if (tile + TILE > s.size) {
    for (Index i = tile + get_local_id(0); i < s.size; i += GROUP) {
      const Cursor c = seek(&s, i);
      store(&s, c, 0, transform(&s, load(&s, c, 0), i));
    }
    return;
  }

  const Index first = tile + get_local_id(0) * PACK;
  Cursor c[PACKS];
  Inputs in[PACKS][PACK];
  FOR_UNROLLED (int p = 0; p < PACKS; p++) {
    c[p] = seek(&s, first + p * GROUP * PACK);
    load_pack(&s, c[p], in[p]);
  }
  FOR_UNROLLED (int p = 0; p < PACKS; p++) {
    Outputs out[PACK];
    FOR_UNROLLED (int k = 0; k < PACK; k++)
      out[k] = transform(&s, in[p][k], first + p * GROUP * PACK + k);
    store_pack(&s, c[p], out);
  }
}
