/* Scans one long row on a GPU in a single pass. A work-group takes one tile.
   Expects scan/items.cl, and the settings of scan/look_back.cl. */

#include "scan/warp.cl"
#include "scan/look_back.cl"

INLINE bool take_tile(const Args *args, const Job *job, local Shared *shared, local Levels *levels,
                      int *tile) {
  const Chunk chunk = {.first = (Index)*tile * GROUP_TILE + WARP_ID * TILE, .end = job->length};
  Inputs in[PACKS][PACK];
  ScannedTile scanned;
  Item prefix;
  load_tile(args, job, chunk, chunk.first, in);
  prefetch_later_tile(args, job, *tile);
  const Item aggregate = scan_tile(args, job, shared, chunk, chunk.first, in, &scanned);
  const bool is_done = look_back(args, job, shared, levels, aggregate, tile, &prefix);
  if (is_done) emit_tile(args, job, chunk, chunk.first, in, &scanned, prefix);
  return is_done;
}

KERNEL lunacl_single_pass(JOB_PARAMETERS) {
  local Shared shared;
  local Levels levels;
  const Args args = ARGS;
  const Job job = JOB;
  int tile = get_group_id(0);
  UNTIL_DONE(take_tile(&args, &job, &shared, &levels, &tile))
}
