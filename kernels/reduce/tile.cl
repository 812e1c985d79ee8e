/* Loads a warp's tile on a GPU. A tile has PACKS packs for each lane. Neighbouring lanes take
   neighbouring packs, so the loads are coalesced. Expects PACKS and reduce/job.cl. */

#include "warp/scan.cl"

#define TILE (WARP * PACKS * PACK)

/* Returns the first element of this lane's pack p, in the tile that starts at element `tile`. */
INLINE Index pack_start(Index tile, int p) {
  return tile + (p * WARP + LANE) * PACK;
}

/* Leaves the inputs past the chunk's end unset. */
INLINE void load_tile(const Args *args, const Job *job, Chunk chunk, Index tile,
                      Inputs in[PACKS][PACK]) {
  const Index row_start = chunk.row * job->length;
  if (tile + TILE <= chunk.end) {
    FOR_UNROLLED (int p = 0; p < PACKS; p++)
      load_pack(args, seek(args, row_start + pack_start(tile, p)), in[p]);
    return;
  }
  FOR_UNROLLED (int p = 0; p < PACKS; p++) {
    const Index i = pack_start(tile, p);
    const Cursor c = seek(args, row_start + i);
    FOR_UNROLLED (int k = 0; k < PACK; k++)
      if (i + k < chunk.end) in[p][k] = load(args, c, k);
  }
}

/* Writes the inclusive scan of the pack at element i. Elements from `end` on count as neutral. */
INLINE void scan_pack(const Args *args, const Job *job, const Inputs *in, Index i, Index end,
                      Item *items) {
  items[0] = i < end ? map(args, in[0], i, job->length) : neutral(args);
  FOR_UNROLLED (int k = 1; k < PACK; k++)
    items[k] = i + k < end ? combine(args, items[k - 1], map(args, in[k], i + k, job->length))
                           : items[k - 1];
}

/* Sets the exclusive prefix of each of this lane's packs in the tile, and returns its aggregate. */
INLINE Item scan_tile(const Args *args, const Job *job, local Shared *shared, Chunk chunk,
                      Index tile, Inputs in[PACKS][PACK], Item pack_prefixes[PACKS]) {
  FOR_UNROLLED (int p = 0; p < PACKS; p++) {
    Item items[PACK];
    scan_pack(args, job, in[p], pack_start(tile, p), chunk.end, items);
    pack_prefixes[p] = items[PACK - 1];
  }
  return warp_scan_packs(args, shared, pack_prefixes);
}
