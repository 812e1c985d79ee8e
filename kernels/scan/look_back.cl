/* Gives each work-group the prefix of its tile within a single pass, from what earlier work-groups
   have published. Each publishes its tile's aggregate. The last of every 32 also publishes the
   aggregate of those, and so on up a tree. A prefix is then fewer than 32 entries from each level.
   Unlike the look-back of Merrill and Garland (2016), this always groups the operands the same way.

   If an entry is late, the work-group takes the tile that should have published it, and afterwards
   its own again. It runs the same code as that tile's owner, so even a sum of floats has the same
   bits. A kernel does this with UNTIL_DONE, round a function that loads a tile, finds each warp's
   aggregate, and gives what look_back does.

   Here a tile is a work-group's: one tile of reduce/tile.cl for each warp. The job has one row, and
   its `partials` hold the status words. Expects reduce/job.cl, PACKS and SPINS. */

#include "reduce/tile.cl"
#include "common/tile_status.cl"

/* An entry has one status word for each 16 bits of an item. Its upper half is 1 once published. */
#define ENTRY_WORDS CEIL_DIV(sizeof(Item), 2)
typedef union {
  Item item;
  ushort halves[ENTRY_WORDS];
} ItemHalves;

#define LEVEL_BITS 5
#define BRANCHES (1 << LEVEL_BITS)
#define MOST_LEVELS CEIL_DIV(32, LEVEL_BITS)
#define NONE_LATE INT_MAX

/* What a work-group has learnt of each level: its part of the prefix, or the first late tile. */
typedef struct {
  Item parts[MOST_LEVELS];
  int late_tiles[MOST_LEVELS];
} Levels;

/* How many packs ahead of its own tile a work-group prefetches. At 0 it does not. */
#ifndef PREFETCH_DISTANCE
#define PREFETCH_DISTANCE 0
#endif
#define PACKS_PER_LINE 8
#define GROUP_TILE (WARPS * TILE)

/* The first try is nearly always the last. Outside the loop, it needs no spills under a limit on
   registers. */
#define UNTIL_DONE(take_tile) \
  if (!(REGISTERS > 0 && take_tile)) \
    while (!take_tile) { \
    }

/* This must run before the kernel that looks back. The tree has fewer than two entries a tile. */
KERNEL lunacl_clear_statuses(JOB_PARAMETERS) {
  if (get_global_id(0) < chunks) {
    FOR_UNROLLED (int w = 0; w < 2 * ENTRY_WORDS; w++)
      ((global uint *)partials)[get_global_id(0) * 2 * ENTRY_WORDS + w] = 0;
  }
}

/* The levels lie one after another. */
INLINE global uint *entry_at(const Job *job, int level, Index place) {
  for (int below = 0; below < level; below++)
    place += (Index)get_num_groups(0) >> below * LEVEL_BITS;
  return (global uint *)job->partials + place * ENTRY_WORDS;
}

INLINE void publish(global uint *entry, Item item) {
  ItemHalves value;
  value.item = item;
  FOR_UNROLLED (int w = 0; w < ENTRY_WORDS; w++) store_status(entry + w, 1 << 16 | value.halves[w]);
}

/* Gives false if the entry is not published in time. */
INLINE bool read_entry(global uint *entry, Item *item) {
  ItemHalves value;
  uint tags = 0;
  for (int tries = SPINS; tries > 0 && tags >> 16 == 0; tries--) {
    tags = ~0U;
    FOR_UNROLLED (int w = 0; w < ENTRY_WORDS; w++) {
      const uint status = load_status(entry + w, tries);
      value.halves[w] = status;
      tags &= status;
    }
  }
  if (tags >> 16 != 0) *item = value.item;
  return tags >> 16 != 0;
}

/* Combines this lane's share of the entries of one level that belong to a tile's prefix. */
INLINE Item read_level(const Args *args, const Job *job, local Levels *levels, int tile,
                       int level) {
  const int end = tile >> level * LEVEL_BITS, share = CEIL_DIV(BRANCHES, WARP);
  Item part = neutral(args), item = part;
  FOR_ROLLED (int k = 0; k < share; k++) {
    const int place = end / BRANCHES * BRANCHES + LANE * share + k;
    if (place < end) {
      if (!read_entry(entry_at(job, level, place), &item))
        atomic_min(&levels->late_tiles[level], ((place + 1) << level * LEVEL_BITS) - 1);
      part = combine(args, part, item);
    }
  }
  return part;
}

/* Whether a tile is the last that an entry of some level covers. */
INLINE bool ends_entry(int tile, int level) {
  return level < MOST_LEVELS && ((tile + 1) & ((1 << level * LEVEL_BITS) - 1)) == 0;
}

/* Prefetches a later work-group's tile, which keeps memory busy while work-groups wait. */
INLINE void prefetch_later_tile(const Args *args, const Job *job, int tile) {
  const Index first = (Index)tile * GROUP_TILE + PREFETCH_DISTANCE * PACK;
  if (!PTX || PREFETCH_DISTANCE == 0 || first + GROUP_TILE > job->length) return;
  for (int line = get_local_id(0); line < GROUP * PACKS / PACKS_PER_LINE; line += GROUP)
    fetch_early(args, seek(args, first + line * PACKS_PER_LINE * PACK));
}

/* Given this warp's aggregate, publishes a tile, and sets `prefix` to the aggregate of everything
   before the warp in the row. Returns the first tile that was late, or NONE_LATE. */
INLINE int find_prefix(const Args *args, const Job *job, local Shared *shared, local Levels *levels,
                       Item warp_aggregate, int tile, Item *prefix) {
  const int count = CEIL_DIV(32 - (int)clz(tile), LEVEL_BITS);
  if (LOCAL_ID == 0)
    FOR_UNROLLED (int level = 0; level < MOST_LEVELS; level++)
      levels->late_tiles[level] = NONE_LATE;
  Item aggregate, earlier_tiles = neutral(args);
  const Item earlier_warps = scan_across_warps(args, shared, warp_aggregate, &aggregate);
  if (LOCAL_ID == 0) publish(entry_at(job, 0, tile), aggregate);
  int late = NONE_LATE;
  FOR_ROLLED (int level = 0; level < count && late == NONE_LATE;) {
    /* The warps wait for different levels at the same time. But an entry is published before the
       wait for its own level, or else each entry would wait for the one before it. */
    const bool publishes = ends_entry(tile, level + 1);
    const int end = publishes ? level + 1 : LESSER(level + WARPS, count), own = level + WARP_ID;
    Item part = neutral(args);
    if (own < end) part = read_level(args, job, levels, tile, own);
    if (!INDEPENDENT_WARPS || own < end) part = warp_reduce(args, shared, part);
    if (own < end && LANE == 0) levels->parts[own] = part;
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_ROLLED (; level < end; level++) {
      earlier_tiles = combine(args, levels->parts[level], earlier_tiles);
      late = min(late, levels->late_tiles[level]);
    }
    if (publishes && late == NONE_LATE && LOCAL_ID == 0)
      publish(entry_at(job, level, tile >> level * LEVEL_BITS),
              combine(args, earlier_tiles, aggregate));
  }
  *prefix = combine(args, earlier_tiles, earlier_warps);
  return late;
}

/* Returns true once `prefix` is that of this warp in the work-group's own tile. Otherwise it sets
   `tile` to the one to take next. */
INLINE bool look_back(const Args *args, const Job *job, local Shared *shared, local Levels *levels,
                      Item warp_aggregate, int *tile, Item *prefix) {
  const int late = find_prefix(args, job, shared, levels, warp_aggregate, *tile, prefix);
  const bool is_done = late == NONE_LATE && *tile == get_group_id(0);
  *tile = late == NONE_LATE ? get_group_id(0) : late;
  /* The next round uses the same local memory, and must see what this one has published. */
  if (!IS_GPU || !is_done) barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  return is_done;
}
