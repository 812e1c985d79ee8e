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

INLINE bool is_kept(Chunk chunk, Inputs in[PACKS][PACK], int p, int k) {
  return pack_start(chunk.first, p) + k < chunk.end && in[p][k].in2;
}

/* Moves this warp's kept values to the front of `gathered`, and returns their number. */
INLINE Item gather_kept(const Args *args, const Job *job, local Shared *shared, Chunk chunk,
                        Inputs in[PACKS][PACK], local Value *gathered) {
  Item ranks[PACKS];
  const Item count = scan_tile(args, job, shared, chunk, chunk.first, in, ranks);
  FOR_UNROLLED (int p = 0; p < PACKS; p++) {
    int rank = ranks[p];
    FOR_UNROLLED (int k = 0; k < PACK; k++) {
      if (is_kept(chunk, in, p, k)) gathered[rank] = in[p][k].in1;
      rank += is_kept(chunk, in, p, k);
    }
  }
  return count;
}

KERNEL lunacl_single_pass(JOB_PARAMETERS) {
  local Shared shared;
  local Levels levels;
  local Value gathered[WARPS][TILE];
  const Args args = ARGS;
  const Job job = JOB;
  Item count, prefix;
  int tile = get_group_id(0);
  do {
    const Chunk chunk = {.first = (Index)tile * GROUP_TILE + WARP_ID * TILE, .end = job.length};
    Inputs in[PACKS][PACK];
    load_tile(&args, &job, chunk, chunk.first, in);
    prefetch_later_tile(&args, &job, tile);
    count = gather_kept(&args, &job, &shared, chunk, in, gathered[WARP_ID]);
  } while (!look_back(&args, &job, &shared, &levels, count, &tile, &prefix));
  for (int k = LANE; k < count; k += WARP) args.data1[prefix + k] = gathered[WARP_ID][k];
  if (tile == get_num_groups(0) - 1 && LOCAL_ID == GROUP - 1) *results = prefix + count;
}
