/* Scans one long row on a GPU in a single pass. A work-group takes one tile.
   Expects scan/items.cl, and the settings of scan/look_back.cl. */

#include "scan/warp.cl"
#include "scan/look_back.cl"

KERNEL lunacl_single_pass(JOB_PARAMETERS) {
  local Item shared[GROUP], warp_aggregates[WARPS], of_levels[MOST_LEVELS];
  const Args args = ARGS;
  const Job job = JOB;
  const Index tile = get_group_id(0), warp = get_local_id(0) / WARP;
  const Index first = tile * GROUP_TILE + warp * TILE;
  const Chunk chunk = {.first = first, .end = job.length};

  Inputs in[PACKS][PACK];
  Item pack_prefixes[PACKS], aggregate = neutral(&args);
  load_tile(&args, &job, chunk, first, in);
  prefetch_later_tile(&args, &job);

  /* Scan within the warp. */
  FOR_UNROLLED_ON_PTX (int p = 0; p < PACKS; p++) {
    Item items[PACK], total;
    scan_pack(&args, &job, in[p], pack_start(first, p), chunk.end, items);
    pack_prefixes[p] = combine(&args, aggregate, warp_scan(&args, shared, items[PACK - 1], &total));
    aggregate = combine(&args, aggregate, total);
  }

  const Item prefix = prefix_of_warp(&args, &job, aggregate, shared, warp_aggregates, of_levels);

  /* Scan each pack again, now that its prefix is known, and store it. */
  FOR_UNROLLED (int p = 0; p < PACKS; p++) {
    Item items[PACK];
    scan_pack(&args, &job, in[p], pack_start(first, p), chunk.end, items);
    emit_pack(&args, &job, chunk, pack_start(first, p), in[p], items,
              combine(&args, prefix, pack_prefixes[p]));
  }
}
