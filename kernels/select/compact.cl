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

/* A lane's masks are the bits of one word, which saves a register for each. */
#if PACKS * PACK > 32
typedef ulong Masks;
#else
typedef uint Masks;
#endif

INLINE Masks load_values(const Args *args, const Job *job, Index tile, Value values[PACKS][PACK]) {
  Masks masks = 0;
  if (tile + TILE <= job->length) {
    FOR_UNROLLED (int p = 0; p < PACKS; p++) {
      Inputs in[PACK];
      load_pack(args, seek(args, pack_start(tile, p)), in);
      FOR_UNROLLED (int k = 0; k < PACK; k++) {
        values[p][k] = in[k].in1;
        masks |= (Masks)in[k].in2 << p * PACK + k;
      }
    }
    return masks;
  }
  FOR_UNROLLED (int p = 0; p < PACKS; p++) {
    FOR_UNROLLED (int k = 0; k < PACK; k++) {
      Inputs in = {0};
      if (pack_start(tile, p) + k < job->length)
        in = load(args, seek(args, pack_start(tile, p)), k);
      values[p][k] = in.in1;
      masks |= (Masks)in.in2 << p * PACK + k;
    }
  }
  return masks;
}

/* Moves this warp's kept values to the front of `gathered`, and returns their number. */
INLINE Item gather_kept(const Args *args, const Job *job, local Shared *shared, Chunk chunk,
                        local Value *gathered) {
  Value values[PACKS][PACK];
  Item ranks[PACKS];
  const Masks masks = load_values(args, job, chunk.first, values);
  FOR_UNROLLED (int p = 0; p < PACKS; p++)
    ranks[p] = popcount((uint)(masks >> p * PACK) & (uint)((1UL << PACK) - 1));
  const Item count = warp_scan_packs(args, shared, ranks);
  FOR_UNROLLED (int p = 0; p < PACKS; p++) {
    local Value *next = gathered + (int)ranks[p];
    FOR_UNROLLED (int k = 0; k < PACK; k++)
      if (masks >> p * PACK + k & 1) *next++ = values[p][k];
  }
  return count;
}

INLINE bool take_tile(const Args *args, const Job *job, local Shared *shared, local Levels *levels,
                      local Value *gathered, int *tile) {
  const Chunk chunk = {.first = (Index)*tile * GROUP_TILE + WARP_ID * TILE, .end = job->length};
  prefetch_later_tile(args, job, *tile);
  Item prefix;
  const Item count = gather_kept(args, job, shared, chunk, gathered);
  if (!look_back(args, job, shared, levels, count, tile, &prefix)) return false;
  global Value *kept = args->data1 + prefix;
#pragma unroll 4
  for (int k = LANE; k < count; k += WARP) kept[k] = gathered[k];
  if (*tile == get_num_groups(0) - 1 && LOCAL_ID == GROUP - 1) *job->results = prefix + count;
  return true;
}

KERNEL lunacl_single_pass(JOB_PARAMETERS) {
  local Shared shared;
  local Levels levels;
  local Value gathered[WARPS][TILE];
  const Args args = ARGS;
  const Job job = JOB;
  int tile = get_group_id(0);
  UNTIL_DONE(take_tile(&args, &job, &shared, &levels, gathered[WARP_ID], &tile))
}
