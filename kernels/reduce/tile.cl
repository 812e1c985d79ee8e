/* A warp's tile: PACKS 16-byte packs for each lane. Expects reduce/job.cl. */

#include "common/warp.cl"

#ifndef PACKS
#define PACKS 4
#endif

#define TILE (WARP * PACKS * PACK)

/* Where this lane's pack p starts. */
INLINE Index pack_start(Index tile, int p) {
  return tile + (p * WARP + LANE) * PACK;
}

/* Leaves the inputs past the chunk's end unset. */
INLINE void load_tile(const Args *args, const Job *job, Chunk part, Index tile,
                      Inputs in[PACKS][PACK]) {
  const Index row_start = part.row * job->length;
  if (tile + TILE <= part.end) {
    FOR_UNROLLED (int p = 0; p < PACKS; p++)
      load_pack(args, seek(args, row_start + pack_start(tile, p)), in[p]);
    return;
  }
  FOR_UNROLLED (int p = 0; p < PACKS; p++) {
    const Index i = pack_start(tile, p);
    const Cursor c = seek(args, row_start + i);
    FOR_UNROLLED (int k = 0; k < PACK; k++)
      if (i + k < part.end) in[p][k] = load(args, c, k);
  }
}

/* The running fold of one pack; elements past the end change nothing. */
INLINE void scan_pack(const Args *args, const Job *job, const Inputs *in, Index i, Index end,
                      Item *items) {
  items[0] = i < end ? map(args, in[0], i, job->length) : neutral(args);
  FOR_UNROLLED (int k = 1; k < PACK; k++)
    items[k] = i + k < end ? combine(args, items[k - 1], map(args, in[k], i + k, job->length))
                           : items[k - 1];
}
