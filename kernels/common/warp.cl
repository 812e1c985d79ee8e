/* Scans and reductions across a warp or a work-group. They keep the order of the work-items.

   With PTX a warp is 32 work-items, which exchange registers (see QUIRK_TAKES_INLINE_PTX). Without
   it the whole work-group acts as one warp, through local memory. A lane is a work-item's number in
   its warp. Every lane must make each call. Both versions define:
     warp_scan(args, shared, item, &total)    returns the exclusive prefix, and sets the aggregate
     group_scan(args, shared, item, &total)   does the same across the work-group
     warp_reduce(args, shared, item)          returns the aggregate, valid only in lane 0
   The kernel declares `local Item shared[GROUP]` for them. A barrier
   must come between two calls of group_scan.

   Expects Item, neutral(args) and combine(args, a, b). */

#if PTX
#define WARP 32
#else
#define WARP GROUP
#endif

#define WARPS (GROUP / WARP)
#define LANE ((int)get_local_id(0) % WARP)

/* An item of any type passes between work-items as 32-bit words. */
#define ITEM_WORDS CEIL_DIV(sizeof(Item), 4)
typedef union {
  Item item;
  uint words[ITEM_WORDS];
} ItemWords;

/* Given this warp's aggregate, returns that of the earlier warps, and sets `total` to that of the
   work-group. `aggregates` has room for WARPS items. */
INLINE Item scan_across_warps(const Args *args, local Item *aggregates, Item aggregate,
                              Item *total) {
  const int warp = get_local_id(0) / WARP;
  if (LANE == 0) aggregates[warp] = aggregate;
  barrier(CLK_LOCAL_MEM_FENCE);
  Item before = neutral(args);
  *total = before;
  FOR_UNROLLED (int other = 0; other < WARPS; other++) {
    if (other == warp) before = *total;
    *total = combine(args, *total, aggregates[other]);
  }
  return before;
}

#if PTX

#define DEFINE_SHUFFLE(name, instruction) \
  INLINE Item name(Item item, int lane) { \
    ItemWords value; \
    value.item = item; \
    FOR_UNROLLED (int w = 0; w < ITEM_WORDS; w++) \
      asm volatile(instruction : "+r"(value.words[w]) : "r"(lane)); \
    return value.item; \
  }

DEFINE_SHUFFLE(shuffle_up, "shfl.sync.up.b32 %0, %0, %1, 0, 0xffffffff;")
DEFINE_SHUFFLE(shuffle_down, "shfl.sync.down.b32 %0, %0, %1, 31, 0xffffffff;")
DEFINE_SHUFFLE(shuffle_from, "shfl.sync.idx.b32 %0, %0, %1, 31, 0xffffffff;")

INLINE Item warp_scan(const Args *args, local Item *shared, Item item, Item *total) {
  FOR_UNROLLED (int distance = 1; distance < WARP; distance *= 2) {
    const Item earlier = shuffle_up(item, distance);
    if (LANE >= distance) item = combine(args, earlier, item);
  }
  *total = shuffle_from(item, WARP - 1);
  const Item before = shuffle_up(item, 1);
  return LANE == 0 ? neutral(args) : before;
}

INLINE Item warp_reduce(const Args *args, local Item *shared, Item item) {
  FOR_UNROLLED (int distance = 1; distance < WARP; distance *= 2)
    item = combine(args, item, shuffle_down(item, distance));
  return item;
}

INLINE Item group_scan(const Args *args, local Item *shared, Item item, Item *total) {
  Item warp_aggregate;
  const Item within = warp_scan(args, shared, item, &warp_aggregate);
  return combine(args, scan_across_warps(args, shared, warp_aggregate, total), within);
}

#else

INLINE Item group_scan(const Args *args, local Item *shared, Item item, Item *total) {
  shared[LANE] = item;
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_UNROLLED_ON_PTX (int distance = 1; distance < GROUP; distance *= 2) {
    if (LANE >= distance) item = combine(args, shared[LANE - distance], item);
    barrier(CLK_LOCAL_MEM_FENCE);
    shared[LANE] = item;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  *total = shared[GROUP - 1];
  const Item before = LANE == 0 ? neutral(args) : shared[LANE - 1];
  barrier(CLK_LOCAL_MEM_FENCE);
  return before;
}

INLINE Item warp_scan(const Args *args, local Item *shared, Item item, Item *total) {
  return group_scan(args, shared, item, total);
}

INLINE Item warp_reduce(const Args *args, local Item *shared, Item item) {
  Item total;
  group_scan(args, shared, item, &total);
  return total;
}

#endif
