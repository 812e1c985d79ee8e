/* Scans one long row on a GPU in a single pass. A group takes one tile. The grouping of operands
   varies from run to run, so this is for exact types. */

#include "scan/warp.cl"
#include "scan/look_back.cl"

KERNEL lunacl_chain(JOB_PARAMETERS) {
  local Item shared[GROUP], totals[WARPS], group_prefix;
  local int votes[GROUP];
  const Args args = ARGS;
  const Job job = JOB;
  const Index tile = get_group_id(0), warp = get_local_id(0) / WARP,
              first = tile * GROUP_TILE + warp * TILE;
  const Chunk part = {0, 0, first, job.length};

  Inputs in[PACKS][PACK];
  Item befores[PACKS], done = neutral(&args);
  load_tile(&args, &job, part, first, in);
  fetch_later_tile(&args, &job);
  FOR_UNROLLED_ON_PTX (int p = 0; p < PACKS; p++) {
    Item items[PACK], total;
    scan_pack(&args, &job, in[p], pack_start(first, p), part.end, items);
    befores[p] = combine(&args, done, warp_scan(&args, shared, items[PACK - 1], &total));
    done = combine(&args, done, total);
  }
  const Item start = prefix_of_warp(&args, &job, done, shared, votes, totals, &group_prefix);
  FOR_UNROLLED (int p = 0; p < PACKS; p++) {
    Item items[PACK];
    scan_pack(&args, &job, in[p], pack_start(first, p), part.end, items);
    emit_pack(&args, &job, part, pack_start(first, p), in[p], items,
              combine(&args, start, befores[p]));
  }
}
