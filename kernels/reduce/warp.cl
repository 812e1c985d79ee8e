/* Folds rows on a GPU. A warp takes one chunk, a tile at a time, with PACKS 16-byte loads in
   flight for each lane. Warps never wait for each other.
   Expects reduce/job.cl and deliver(args, job, row, number, item). */

#include "reduce/tile.cl"

KERNEL lunacl_reduce(JOB_PARAMETERS) {
  local Item shared[GROUP];
  const Args args = ARGS;
  const Job job = JOB;
  const Chunk part = chunk_of_task(&job, get_global_id(0) / WARP);
  if (PTX && part.row >= job.rows) return;

  Item total = neutral(&args);
  for (Index tile = part.first; tile < part.end; tile += TILE) {
    Inputs in[PACKS][PACK];
    load_tile(&args, &job, part, tile, in);
    Item subtotal = neutral(&args);
    FOR_UNROLLED_ON_PTX (int p = 0; p < PACKS; p++) {
      Item items[PACK];
      scan_pack(&args, &job, in[p], pack_start(tile, p), part.end, items);
      subtotal = combine(&args, subtotal,
                         COMMUTES ? items[PACK - 1] : warp_reduce(&args, shared, items[PACK - 1]));
    }
    total = combine(&args, total, subtotal);
  }
  if (COMMUTES) total = warp_reduce(&args, shared, total);
  if (LANE == 0) deliver(&args, &job, part.row, part.number, total);
}
