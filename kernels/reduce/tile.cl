/* Loads a warp's tile on a GPU. A tile has PACKS packs for each lane. Neighbouring lanes take
   neighbouring packs, so the loads are coalesced. Expects PACKS and reduce/job.cl. */

#include "warp/scan.cl"

#define TILE (WARP * PACKS * PACK)

/* Returns the first element of this lane's pack p, in the tile that starts at element `tile`. The
   maximum changes nothing, but keeps a compiler from holding every pack's offset in a register. */
INLINE Index pack_start(Index tile, int p) {
  return max(tile + LANE * PACK, (Index)0) + p * WARP * PACK;
}

/* The inputs past the chunk's end are 0. If they were unset, a loop would keep their registers. */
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
    FOR_UNROLLED (int k = 0; k < PACK; k++) {
      in[p][k] = (Inputs){0};
      if (i + k < chunk.end) in[p][k] = load(args, c, k);
    }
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

/* A tile's scan: within each of this lane's packs, and the exclusive prefix of each of those. */
typedef struct {
  Item items[PACKS][PACK], pack_prefixes[PACKS];
} ScannedTile;

/* Returns the tile's aggregate. */
INLINE Item scan_tile(const Args *args, const Job *job, local Shared *shared, Chunk chunk,
                      Index tile, Inputs in[PACKS][PACK], ScannedTile *scanned) {
  FOR_UNROLLED (int p = 0; p < PACKS; p++) {
    scan_pack(args, job, in[p], pack_start(tile, p), chunk.end, scanned->items[p]);
    scanned->pack_prefixes[p] = scanned->items[p][PACK - 1];
  }
  return warp_scan_packs(args, shared, scanned->pack_prefixes);
}
