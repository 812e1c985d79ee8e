/* Reduces rows on a GPU. A warp takes one chunk, a tile at a time, so each lane has PACKS loads in
   flight. Warps never wait for each other. Expects reduce/finish.cl or scan/carry.cl. */

#include "reduce/tile.cl"

KERNEL lunacl_reduce(JOB_PARAMETERS) {
  local Item shared[GROUP];
  const Args args = ARGS;
  const Job job = JOB;
  const Chunk chunk = chunk_of_task(&job, get_global_id(0) / WARP);
  /* Only with PTX does a work-group have several warps, of which some may have no chunk. */
  if (PTX && chunk.row >= job.rows) return;

  Item total = neutral(&args);
  for (Index tile = chunk.first; tile < chunk.end; tile += TILE) {
    Inputs in[PACKS][PACK];
    load_tile(&args, &job, chunk, tile, in);
    Item subtotal = neutral(&args);
    FOR_UNROLLED_ON_PTX (int p = 0; p < PACKS; p++) {
      Item items[PACK];
      scan_pack(&args, &job, in[p], pack_start(tile, p), chunk.end, items);
      /* If the order matters, the lanes must be combined after every pack, not once at the end. */
      subtotal = combine(&args, subtotal,
                         COMMUTES ? items[PACK - 1] : warp_reduce(&args, shared, items[PACK - 1]));
    }
    total = combine(&args, total, subtotal);
  }
  if (COMMUTES) total = warp_reduce(&args, shared, total);
  if (LANE == 0) store_aggregate(&args, &job, chunk.row, chunk.index, total);
}
