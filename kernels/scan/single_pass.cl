/* Scans one long row on a GPU in a single pass. A work-group takes one tile.
   Expects scan/items.cl, and the settings of scan/look_back.cl. */

#include "scan/warp.cl"
#include "scan/look_back.cl"

KERNEL lunacl_single_pass(JOB_PARAMETERS) {
  local Shared shared;
  local Levels levels;
  const Args args = ARGS;
  const Job job = JOB;
  Chunk chunk = {.end = job.length};
  Inputs in[PACKS][PACK];
  Item pack_prefixes[PACKS], aggregate, prefix;
  int tile = get_group_id(0);
  do {
    chunk.first = (Index)tile * GROUP_TILE + WARP_ID * TILE;
    load_tile(&args, &job, chunk, chunk.first, in);
    prefetch_later_tile(&args, &job, tile);
    aggregate = scan_tile(&args, &job, &shared, chunk, chunk.first, in, pack_prefixes);
  } while (!look_back(&args, &job, &shared, &levels, aggregate, &tile, &prefix));
  emit_tile(&args, &job, chunk, chunk.first, in, pack_prefixes, prefix);
}
