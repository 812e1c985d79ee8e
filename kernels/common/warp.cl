/* Scans and folds across work-items, in their order. Expects Item, neutral(args) and combine(args,
   a, b).

   A warp is the set of work-items that step together: 32 with PTX, where they exchange registers,
   and otherwise the whole group, through local memory. Every member must make each call.
   `shared` is the kernel's `local Item shared[GROUP]`. */

#if PTX
#define WARP 32
#else
#define WARP GROUP
#endif

#define LANE ((int)get_local_id(0) % WARP)

#if PTX

#define ITEM_WORDS PIECES(sizeof(Item), 4)
#define DEFINE_SHUFFLE(name, instruction) \
  INLINE Item name(Item item, int lane) { \
    union { \
      Item whole; \
      uint words[ITEM_WORDS]; \
    } parts; \
    parts.whole = item; \
    FOR_UNROLLED (int w = 0; w < ITEM_WORDS; w++) \
      asm volatile(instruction : "+r"(parts.words[w]) : "r"(lane)); \
    return parts.whole; \
  }

DEFINE_SHUFFLE(shuffle_up, "shfl.sync.up.b32 %0, %0, %1, 0, 0xffffffff;")
DEFINE_SHUFFLE(shuffle_down, "shfl.sync.down.b32 %0, %0, %1, 31, 0xffffffff;")
DEFINE_SHUFFLE(shuffle_from, "shfl.sync.idx.b32 %0, %0, %1, 31, 0xffffffff;")

/* Gives the fold of the lanes before this one, and in `total` that of all. */
INLINE Item warp_scan(const Args *args, local Item *shared, Item item, Item *total) {
  FOR_UNROLLED (int distance = 1; distance < WARP; distance *= 2) {
    const Item earlier = shuffle_up(item, distance);
    if (LANE >= distance) item = combine(args, earlier, item);
  }
  *total = shuffle_from(item, WARP - 1);
  const Item before = shuffle_up(item, 1);
  return LANE == 0 ? neutral(args) : before;
}

/* Only the first lane's result is the fold. */
INLINE Item warp_reduce(const Args *args, local Item *shared, Item item) {
  FOR_UNROLLED (int distance = 1; distance < WARP; distance *= 2)
    item = combine(args, item, shuffle_down(item, distance));
  return item;
}

/* The last lane for which something holds, or -1. `votes` is the kernel's `local int[GROUP]`. */
INLINE int warp_last(local int *votes, bool holds) {
  uint lanes;
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; }"
               : "=r"(lanes)
               : "r"((uint)holds));
  return 31 - (int)clz(lanes);
}

/* A barrier must come between two calls. */
INLINE Item group_scan(const Args *args, local Item *shared, Item item, Item *total) {
  const int warp = get_local_id(0) / WARP;
  Item own, before = neutral(args);
  const Item within = warp_scan(args, shared, item, &own);
  if (LANE == 0) shared[warp] = own;
  barrier(CLK_LOCAL_MEM_FENCE);
  *total = neutral(args);
  FOR_UNROLLED (int other = 0; other < GROUP / WARP; other++) {
    if (other == warp) before = *total;
    *total = combine(args, *total, shared[other]);
  }
  return combine(args, before, within);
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

INLINE int warp_last(local int *votes, bool holds) {
  votes[LANE] = holds;
  barrier(CLK_LOCAL_MEM_FENCE);
  int last = GROUP - 1;
  while (last >= 0 && !votes[last]) last--;
  barrier(CLK_LOCAL_MEM_FENCE);
  return last;
}

#endif
