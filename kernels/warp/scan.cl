/* Scans and reductions across a warp or a work-group. They keep the order of the work-items.
     warp_scan(args, shared, item, &total)    returns the exclusive prefix, and sets the aggregate
     group_scan(args, shared, item, &total)   does the same across the work-group
     warp_scan_packs(args, shared, items)     scans PACKS items of each lane in place, and returns
                                              the aggregate; all lanes' first items come first
     warp_reduce(args, shared, item)          returns the aggregate, valid only in lane 0
   The kernel declares a `local Shared` for them. A barrier must come between two calls of
   group_scan.

   Expects Item, neutral(args), combine(args, a, b), and PACKS for warp_scan_packs. */

#include "warp/lanes.cl"

#define RUN_LANES LESSER(FAN_IN, WARP)

/* The gaps spread the lanes over the banks of local memory. */
#define PADDED(i) ((i) + (i) / PACKS)

/* launch/warps.lua knows the size of this. */
typedef struct {
  Item of_warps[WARPS];
#if !HAS_SHUFFLE
  Item of_lanes[GROUP], of_runs[GROUP / RUN_LANES];
#endif
#ifdef PACKS
  Item of_packs[WARPS][PADDED(WARP * PACKS)];
#endif
} Shared;

/* Returns the aggregate of the items before `place`, and sets `total` to that of all `count`. */
INLINE Item scan_shared(const Args *args, local const Item *items, int count, int place,
                        Item *total) {
  Item before = neutral(args);
  *total = items[0];
  FOR_UNROLLED (int k = 1; k < count; k++) {
    if (k == place) before = *total;
    *total = combine(args, *total, items[k]);
  }
  return before;
}

#if HAS_SHUFFLE

INLINE Item warp_scan(const Args *args, local Shared *shared, Item item, Item *total) {
  FOR_UNROLLED_ON_GPU(int distance = 1; distance < WARP; distance *= 2) {
    Item earlier = item;
    SHUFFLE(Item, earlier, word_from_below, distance)
    if (LANE >= distance) item = combine(args, earlier, item);
  }
  *total = item;
  SHUFFLE(Item, *total, word_of_lane, WARP - 1)
  SHUFFLE(Item, item, word_from_below, 1)
  return LANE == 0 ? neutral(args) : item;
}

INLINE Item warp_reduce(const Args *args, local Shared *shared, Item item) {
  FOR_UNROLLED_ON_GPU(int distance = 1; distance < WARP; distance *= 2) {
    Item later = item;
    SHUFFLE(Item, later, word_across, distance)
    item = combine(args, item, later);
  }
  return item;
}

#else

/* This scans each run of neighbouring lanes, and then the runs, so it needs only two barriers. */
INLINE Item warp_scan(const Args *args, local Shared *shared, Item item, Item *total) {
  const uint run = (uint)LOCAL_ID / RUN_LANES, place = (uint)LANE % RUN_LANES,
             runs = WARP / RUN_LANES;
  shared->of_lanes[LOCAL_ID] = item;
  sync_warp();
  const Item within =
      scan_shared(args, shared->of_lanes + run * RUN_LANES, RUN_LANES, place, total);
  if (place == 0) shared->of_runs[run] = *total;
  sync_warp();
  return combine(args, scan_shared(args, shared->of_runs + WARP_ID * runs, runs, run % runs, total),
                 within);
}

INLINE Item warp_reduce(const Args *args, local Shared *shared, Item item) {
  Item total;
  warp_scan(args, shared, item, &total);
  return total;
}

#endif

#ifdef PACKS
/* The items are dealt out again so that each lane has neighbours, and one scan then serves all. */
INLINE Item warp_scan_packs(const Args *args, local Shared *shared, Item *items) {
  local Item *all = shared->of_packs[WARP_ID];
  const uint lane = LANE;
  FOR_UNROLLED (int p = 0; p < PACKS; p++) all[PADDED(p * WARP + lane)] = items[p];
  sync_warp();
  Item own = neutral(args), total;
  FOR_UNROLLED (int k = 0; k < PACKS; k++) own = combine(args, own, all[lane * (PACKS + 1) + k]);
  Item before = warp_scan(args, shared, own, &total);
  FOR_UNROLLED (int k = 0; k < PACKS; k++) {
    const Item item = all[lane * (PACKS + 1) + k];
    all[lane * (PACKS + 1) + k] = before;
    before = combine(args, before, item);
  }
  sync_warp();
  FOR_UNROLLED (int p = 0; p < PACKS; p++) items[p] = all[PADDED(p * WARP + lane)];
  return total;
}
#endif

/* Given this warp's aggregate, returns that of the earlier warps, and sets `total` to that of the
   work-group. */
INLINE Item scan_across_warps(const Args *args, local Shared *shared, Item aggregate, Item *total) {
  if (LANE == 0) shared->of_warps[WARP_ID] = aggregate;
  barrier(CLK_LOCAL_MEM_FENCE);
  return scan_shared(args, shared->of_warps, WARPS, WARP_ID, total);
}

INLINE Item group_scan(const Args *args, local Shared *shared, Item item, Item *total) {
  Item warp_aggregate;
  const Item within = warp_scan(args, shared, item, &warp_aggregate);
  return combine(args, scan_across_warps(args, shared, warp_aggregate, total), within);
}
