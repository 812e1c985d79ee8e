/* Stream compaction on a GPU, in a single pass: keeps the values whose mask is true, in order. Each
   warp gathers its kept values in local memory, learns where they go by looking back, and
   writes them contiguously.

   The inputs are the value and the mask. The plan's first array has room for every value, and
   `results` receives the number kept. Expects Value, Item (an integer type for counts), and the
   settings of scan/look_back.cl. */

#include "common/addition.cl"

#define COMMUTES 1
typedef Item Result;

INLINE Item map(const Args *args, Inputs in, Index i, Index n) {
  return in.in2;
}

#include "reduce/job.cl"
#include "scan/look_back.cl"

/* Moves this warp's kept values to the front of `gathered`, and returns their number. */
INLINE Item gather_kept(const Args *args, Chunk chunk, Inputs in[PACKS][PACK], local Item *shared,
                        local Value *gathered) {
  Item count = 0;
  FOR_UNROLLED_ON_PTX (int p = 0; p < PACKS; p++) {
    bool is_kept[PACK];
    Item in_pack = 0, total;
    FOR_UNROLLED (int k = 0; k < PACK; k++)
      in_pack += is_kept[k] = pack_start(chunk.first, p) + k < chunk.end && in[p][k].in2;
    int rank = count + warp_scan(args, shared, in_pack, &total);
    FOR_UNROLLED (int k = 0; k < PACK; k++) {
      if (is_kept[k]) gathered[rank] = in[p][k].in1;
      rank += is_kept[k];
    }
    count += total;
  }
  return count;
}

KERNEL lunacl_single_pass(JOB_PARAMETERS) {
  local Item shared[GROUP], warp_aggregates[WARPS], of_levels[MOST_LEVELS];
  local Value gathered[WARPS][TILE];
  const Args args = ARGS;
  const Job job = JOB;
  const Index warp = get_local_id(0) / WARP, first = get_group_id(0) * GROUP_TILE + warp * TILE;
  const Chunk chunk = {.first = first, .end = job.length};

  Inputs in[PACKS][PACK];
  load_tile(&args, &job, chunk, first, in);
  prefetch_later_tile(&args, &job);
  const Item count = gather_kept(&args, chunk, in, shared, gathered[warp]);
  const Item prefix = prefix_of_warp(&args, &job, count, shared, warp_aggregates, of_levels);
  for (int k = LANE; k < count; k += WARP) args.data1[prefix + k] = gathered[warp][k];
  if (get_global_id(0) == get_global_size(0) - 1) *results = prefix + count;
}
