/* Gives each work-group the prefix of its tile within a single pass, from what earlier work-groups
   have published. Each publishes its tile's aggregate. The last of every 32 also publishes the
   aggregate of those, and so on up a tree. A prefix is then fewer than 32 entries from each level.
   Unlike the look-back of Merrill and Garland (2016), this always groups the operands the same way.

   Here a tile is a work-group's: one tile of reduce/tile.cl for each warp. The job has one row, and
   its `partials` hold the status words. Expects reduce/job.cl, PACKS and SPINS. */

#include "reduce/tile.cl"

/* An entry has one status word for each 32-bit word of an item. Its upper half is 1 once published.
 */
#define STATUS_BITS 64
typedef ulong Status;
#include "common/tile_status.cl"

#define LEVEL_BITS 5
#define BRANCHES (1 << LEVEL_BITS)
#define MOST_LEVELS CEIL_DIV(32, LEVEL_BITS)

/* How many packs ahead of its own tile a work-group prefetches. At 0 it does not. */
#ifndef PREFETCH_DISTANCE
#define PREFETCH_DISTANCE 0
#endif
#define PACKS_PER_LINE 8
#define GROUP_TILE (WARPS * TILE)

/* This must run before the kernel that looks back. The tree has fewer than two entries a tile. */
KERNEL lunacl_clear_statuses(JOB_PARAMETERS) {
  if (get_global_id(0) < chunks) {
    FOR_UNROLLED (int w = 0; w < 2 * ITEM_WORDS; w++)
      ((global Status *)partials)[get_global_id(0) * 2 * ITEM_WORDS + w] = 0;
  }
}

/* The levels lie one after another. */
INLINE global Status *entry_at(const Job *job, int level, Index place) {
  for (int below = 0; below < level; below++)
    place += (Index)get_num_groups(0) >> below * LEVEL_BITS;
  return (global Status *)job->partials + place * ITEM_WORDS;
}

INLINE void publish(global Status *entry, Item item) {
  ItemWords value;
  value.item = item;
  FOR_UNROLLED (int w = 0; w < ITEM_WORDS; w++) store_status(entry + w, 1UL << 32 | value.words[w]);
}

/* Gives false if the entry is not published within so many tries. */
INLINE bool read_entry(global Status *entry, int tries, Item *item) {
  bool is_published = false;
  for (int spin = 0; spin < tries && !is_published; spin++) {
    ItemWords value;
    is_published = true;
    FOR_UNROLLED (int w = 0; w < ITEM_WORDS; w++) {
      const Status status = load_status(entry + w);
      value.words[w] = status;
      is_published &= status >> 32 != 0;
    }
    *item = value.item;
  }
  return is_published;
}

/* This goes in runs, which keeps a sum of floats accurate. */
INLINE Item reduce_tile_alone(const Args *args, const Job *job, Index tile) {
  Item total = neutral(args), run = total;
  FOR_ROLLED (Index i = tile * GROUP_TILE; i < (tile + 1) * GROUP_TILE; i++) {
    run = combine(args, run, map(args, load(args, seek(args, i), 0), i, job->length));
    if (i % 128 == 127 || i == (tile + 1) * GROUP_TILE - 1) {
      total = combine(args, total, run);
      run = neutral(args);
    }
  }
  return total;
}

/* If an entry is not published in time, this works it out from its tiles, and publishes it for
   those that come later. The more work that would be, the longer it waits. */
INLINE Item await_entry(const Args *args, const Job *job, int level, Index place) {
  global Status *entry = entry_at(job, level, place);
  Item total;
  if (read_entry(entry, SPINS << LESSER(level, 2) * LEVEL_BITS, &total)) return total;
  Item run = total = neutral(args);
  Index tile = place << level * LEVEL_BITS;
  do {
    Item part;
    if (!read_entry(entry_at(job, 0, tile), 1, &part)) part = reduce_tile_alone(args, job, tile);
    run = combine(args, run, part);
    if (++tile % BRANCHES == 0) {
      total = combine(args, total, run);
      run = neutral(args);
    }
  } while (tile % ((Index)1 << level * LEVEL_BITS) != 0);
  total = combine(args, total, run);
  publish(entry, total);
  return total;
}

/* Combines the entries of one level that belong to a tile's prefix. It is valid only in lane 0. */
INLINE Item reduce_level(const Args *args, const Job *job, local Item *shared, Index tile,
                         int level) {
  const Index place = tile >> level * LEVEL_BITS;
  const int earlier = place % BRANCHES, share = CEIL_DIV(BRANCHES, WARP);
  Item item = neutral(args);
  FOR_ROLLED (int k = 0; k < share; k++)
    if (LANE * share + k < earlier)
      item = combine(args, item, await_entry(args, job, level, place - earlier + LANE * share + k));
  return warp_reduce(args, shared, item);
}

/* Whether a tile is the last that an entry of some level covers. */
INLINE bool ends_entry(Index tile, int level) {
  return ((tile + 1) & (((Index)1 << level * LEVEL_BITS) - 1)) == 0;
}

/* Prefetches a later work-group's tile, which keeps memory busy while work-groups wait. */
INLINE void prefetch_later_tile(const Args *args, const Job *job) {
  const Index first = get_group_id(0) * GROUP_TILE + PREFETCH_DISTANCE * PACK;
  if (PREFETCH_DISTANCE == 0 || first + GROUP_TILE > job->length) return;
  for (int line = get_local_id(0); line < GROUP * PACKS / PACKS_PER_LINE; line += GROUP)
    fetch_early(args, seek(args, first + line * PACKS_PER_LINE * PACK));
}

/* Given this warp's aggregate, returns that of everything before the warp in the row. Every
   work-item must call it. The warps wait for different levels at the same time. */
INLINE Item prefix_of_warp(const Args *args, const Job *job, Item warp_aggregate,
                           local Item *shared, local Item *warp_aggregates, local Item *of_levels) {
  const Index tile = get_group_id(0);
  const int levels = CEIL_DIV(32 - (int)clz((uint)tile), LEVEL_BITS);
  Item aggregate;
  const Item earlier_warps = scan_across_warps(args, warp_aggregates, warp_aggregate, &aggregate);
  if (get_local_id(0) == 0) publish(entry_at(job, 0, tile), aggregate);
  FOR_ROLLED (int level = WARPS == 1 ? 0 : get_local_id(0) / WARP; level < levels; level += WARPS) {
    const Item part = reduce_level(args, job, shared, tile, level);
    if (LANE == 0) of_levels[level] = part;
    /* If this waited for the higher levels too, each entry of level 1 would wait for the last. */
    if (level == 0 && LANE == 0 && ends_entry(tile, 1))
      publish(entry_at(job, 1, tile / BRANCHES), combine(args, part, aggregate));
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  Item prefix = neutral(args);
  FOR_ROLLED (int level = 0; level < levels; level++) {
    prefix = combine(args, of_levels[level], prefix);
    if (level > 0 && get_local_id(0) == 0 && level + 1 < MOST_LEVELS && ends_entry(tile, level + 1))
      publish(entry_at(job, level + 1, tile >> (level + 1) * LEVEL_BITS),
              combine(args, prefix, aggregate));
  }
  return combine(args, prefix, earlier_warps);
}
