/* Keeps the values whose mask is true, in one pass on a GPU. A group gathers its tile's values in
   local memory, learns by a look back where they go, and writes them as one run.
   Expects Item (a count) and Value; the inputs are the value and the mask, and the first stream
   has room for the values. */

#define COMMUTES 1
typedef Item Result;

INLINE Item neutral(const Args *args) {
  return 0;
}

INLINE Item combine(const Args *args, Item a, Item b) {
  return a + b;
}

INLINE Item map(const Args *args, Inputs in, Index i, Index n) {
  return in.in2;
}

#include "reduce/job.cl"
#include "scan/look_back.cl"

KERNEL lunacl_chain(JOB_PARAMETERS) {
  local Item shared[GROUP], totals[WARPS], group_prefix;
  local int votes[GROUP];
  local Value gathered[WARPS][TILE];
  const Args args = ARGS;
  const Job job = JOB;
  const Index warp = get_local_id(0) / WARP, first = get_group_id(0) * GROUP_TILE + warp * TILE;
  const Chunk part = {0, 0, first, job.length};

  Inputs in[PACKS][PACK];
  load_tile(&args, &job, part, first, in);
  fetch_later_tile(&args, &job);
  Item count = 0;
  FOR_UNROLLED_ON_PTX (int p = 0; p < PACKS; p++) {
    bool is_kept[PACK];
    Item own = 0, total;
    FOR_UNROLLED (int k = 0; k < PACK; k++)
      own += is_kept[k] = pack_start(first, p) + k < part.end && in[p][k].in2;
    int place = count + warp_scan(&args, shared, own, &total);
    FOR_UNROLLED (int k = 0; k < PACK; k++) {
      if (is_kept[k]) gathered[warp][place] = in[p][k].in1;
      place += is_kept[k];
    }
    count += total;
  }
  const Item start = prefix_of_warp(&args, &job, count, shared, votes, totals, &group_prefix);
  for (int k = LANE; k < count; k += WARP) args.data1[start + k] = gathered[warp][k];
  if (get_global_id(0) == get_global_size(0) - 1) *results = start + count;
}
