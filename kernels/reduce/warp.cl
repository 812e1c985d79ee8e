/* Reduces rows on a GPU. A warp takes one chunk, a tile at a time, so each lane has PACKS loads in
   flight. Warps never wait for each other. Expects reduce/finish.cl or scan/carry.cl. */

#include "reduce/tile.cl"

/* Unless warps are independent, a work-group has only one, so that it never lacks a chunk. */
#define HAS_NO_CHUNK(chunk) (WARPS > 1 && (chunk).row >= rows)

INLINE Chunk chunk_of_warp(const Job *job) {
  return chunk_of_task(job, (Index)get_group_id(0) * WARPS + (WARPS > 1 ? WARP_ID : 0));
}

/* Returns the aggregate of this lane's elements of the tile. */
INLINE Item reduce_in_lane(const Args *args, const Job *job, Chunk chunk, Index tile,
                           Inputs in[PACKS][PACK]) {
  Item total = neutral(args);
  FOR_UNROLLED (int p = 0; p < PACKS; p++) {
    Item items[PACK];
    scan_pack(args, job, in[p], pack_start(tile, p), chunk.end, items);
    total = combine(args, total, items[PACK - 1]);
  }
  return total;
}

KERNEL lunacl_reduce(JOB_PARAMETERS) {
  local Shared shared;
  const Args args = ARGS;
  const Job job = JOB;
  const Chunk chunk = chunk_of_warp(&job);
  if (HAS_NO_CHUNK(chunk)) return;

  Item total = neutral(&args);
  for (Index tile = chunk.first; tile < chunk.end; tile += TILE) {
    Inputs in[PACKS][PACK];
    ScannedTile unused;
    load_tile(&args, &job, chunk, tile, in);
    /* If the order matters, the lanes must be combined in every tile, not once at the end. */
    total = combine(&args, total,
                    COMMUTES ? reduce_in_lane(&args, &job, chunk, tile, in)
                             : scan_tile(&args, &job, &shared, chunk, tile, in, &unused));
  }
  if (COMMUTES) total = warp_reduce(&args, &shared, total);
  if (LANE == 0) store_aggregate(&args, &job, chunk.row, chunk.index, total);
}
