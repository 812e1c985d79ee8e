/* Decoupled look-back (Merrill and Garland, 2016), which gives each work-group the prefix of its
   tile within a single pass. A work-group publishes its tile's aggregate. It then adds up those of
   earlier tiles, until it meets one whose inclusive prefix is known, and publishes its own.

   Here a tile is a work-group's: one tile of reduce/tile.cl for each warp. The job has one row, and
   its `partials` hold the status words. Expects reduce/job.cl, PACKS and SPINS. */

#include "reduce/tile.cl"

/* A tile has one status word for each 32-bit word of an item. The tag is in the upper half. */
#define STATUS_BITS 64
typedef ulong Status;
#include "common/tile_status.cl"

enum { TILE_PENDING, TILE_AGGREGATE, TILE_INCLUSIVE_PREFIX };

/* How many packs ahead of its own tile a work-group prefetches. At 0 it does not. */
#ifndef PREFETCH_DISTANCE
#define PREFETCH_DISTANCE 0
#endif
#define PACKS_PER_LINE 8
#define GROUP_TILE (WARPS * TILE)

/* This must run before the kernel that looks back. */
KERNEL lunacl_clear_statuses(JOB_PARAMETERS) {
  if (get_global_id(0) < chunks) {
    FOR_UNROLLED (int w = 0; w < ITEM_WORDS; w++)
      ((global Status *)partials)[get_global_id(0) * ITEM_WORDS + w] = TILE_PENDING;
  }
}

INLINE void publish_tile(global Status *statuses, Index tile, Item item, uint tag) {
  ItemWords value;
  value.item = item;
  FOR_UNROLLED (int w = 0; w < ITEM_WORDS; w++)
    store_status(statuses + tile * ITEM_WORDS + w, (Status)tag << 32 | value.words[w]);
}

/* Sets `item` to what a tile has published, and returns its tag, which is never TILE_PENDING. If
   the tile does not publish in time, this computes its aggregate from the input. */
INLINE uint await_tile(const Args *args, const Job *job, global Status *statuses, Index tile,
                       Item *item) {
  for (int spin = 0; spin < SPINS; spin++) {
    ItemWords value;
    uint tag = TILE_PENDING;
    FOR_UNROLLED (int w = 0; w < ITEM_WORDS; w++) {
      const Status status = load_status(statuses + tile * ITEM_WORDS + w);
      value.words[w] = status;
      /* If the words have different tags, the item is only half written. */
      tag = w == 0 || status >> 32 == tag ? status >> 32 : TILE_PENDING;
    }
    *item = value.item;
    if (tag != TILE_PENDING) return tag;
  }
  *item = neutral(args);
#pragma unroll 1
  for (Index i = tile * GROUP_TILE; i < (tile + 1) * GROUP_TILE; i++)
    *item = combine(args, *item, map(args, load(args, seek(args, i), 0), i, job->length));
  return TILE_AGGREGATE;
}

/* Returns the tile's exclusive prefix, valid only in lane 0. The warp looks at a window of earlier
   tiles, one for each lane, and moves the window back until it holds an inclusive prefix. */
INLINE Item look_back(const Args *args, const Job *job, local Item *shared, local int *votes,
                      global Status *statuses, Index tile) {
  Item prefix = neutral(args);
  int prefix_lane;
  do {
    tile -= WARP;
    Item item = neutral(args);
    uint tag = TILE_INCLUSIVE_PREFIX;
    if (tile + LANE >= 0) tag = await_tile(args, job, statuses, tile + LANE, &item);
    prefix_lane = warp_last(votes, tag == TILE_INCLUSIVE_PREFIX);
    prefix = combine(args, warp_reduce(args, shared, LANE >= prefix_lane ? item : neutral(args)),
                     prefix);
  } while (prefix_lane < 0);
  return prefix;
}

/* Prefetches a later work-group's tile, which keeps memory busy while work-groups wait. */
INLINE void prefetch_later_tile(const Args *args, const Job *job) {
  const Index first = get_group_id(0) * GROUP_TILE + PREFETCH_DISTANCE * PACK;
  if (PREFETCH_DISTANCE == 0 || first + GROUP_TILE > job->length) return;
  for (int line = get_local_id(0); line < GROUP * PACKS / PACKS_PER_LINE; line += GROUP)
    fetch_early(args, seek(args, first + line * PACKS_PER_LINE * PACK));
}

/* Given this warp's aggregate, returns that of everything before the warp in the row. Every
   work-item must call it, and the first warp does the look-back. */
INLINE Item prefix_of_warp(const Args *args, const Job *job, Item warp_aggregate,
                           local Item *shared, local int *votes, local Item *warp_aggregates,
                           local Item *tile_prefix) {
  global Status *statuses = (global Status *)job->partials;
  const Index tile = get_group_id(0), warp = get_local_id(0) / WARP;
  Item aggregate;
  const Item earlier_warps = scan_across_warps(args, warp_aggregates, warp_aggregate, &aggregate);
  if (WARPS == 1 || warp == 0) {
    if (LANE == 0) publish_tile(statuses, tile, aggregate, TILE_AGGREGATE);
    const Item prefix = look_back(args, job, shared, votes, statuses, tile);
    if (LANE == 0) {
      publish_tile(statuses, tile, combine(args, prefix, aggregate), TILE_INCLUSIVE_PREFIX);
      *tile_prefix = prefix;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return combine(args, *tile_prefix, earlier_warps);
}
