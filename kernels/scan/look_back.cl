/* Merrill and Garland's decoupled look-back. A group publishes its tile's total, and adds up those
   before it until it meets one that knows its whole prefix. The job's partials hold the words. */

#include "reduce/tile.cl"

#define WORD_BITS 64
typedef ulong Word;
#include "common/tile_status.cl"

#ifndef AHEAD
#define AHEAD 0 /* packs between a group's tile and the one that it fetches early */
#endif
#define LINE_PACKS 8
#define WARPS (GROUP / WARP)
#define GROUP_TILE (WARPS * TILE)
#define STATE_WORDS PIECES(sizeof(Item), 4)

enum { UNKNOWN, OWN_TOTAL, WHOLE_PREFIX };

typedef union {
  Item item;
  uint words[STATE_WORDS];
} Parts;

INLINE void publish_item(global Word *states, Index tile, Item item, uint tag) {
  Parts parts;
  parts.item = item;
  FOR_UNROLLED (int w = 0; w < STATE_WORDS; w++)
    publish(states + tile * STATE_WORDS + w, (Word)tag << 32 | parts.words[w]);
}

/* Gives the tag, which is never UNKNOWN. */
INLINE uint await_item(const Args *args, const Job *job, global Word *states, Index tile,
                       Item *item) {
  for (int spin = 0; spin < SPINS; spin++) {
    Parts parts;
    uint tag = UNKNOWN;
    FOR_UNROLLED (int w = 0; w < STATE_WORDS; w++) {
      const Word word = peek(states + tile * STATE_WORDS + w);
      parts.words[w] = word;
      tag = w == 0 || word >> 32 == tag ? word >> 32 : UNKNOWN;
    }
    *item = parts.item;
    if (tag != UNKNOWN) return tag;
  }
  *item = neutral(args);
#pragma unroll 1
  for (Index i = tile * GROUP_TILE; i < (tile + 1) * GROUP_TILE; i++)
    *item = combine(args, *item, map(args, load(args, seek(args, i), 0), i, job->length));
  return OWN_TOTAL;
}

/* The fold of all earlier tiles, in the first lane. Each lane looks at one. */
INLINE Item look_back(const Args *args, const Job *job, local Item *shared, local int *votes,
                      global Word *states, Index tile) {
  Item prefix = neutral(args);
  int known;
  do {
    tile -= WARP;
    Item item = neutral(args);
    uint tag = WHOLE_PREFIX;
    if (tile + LANE >= 0) tag = await_item(args, job, states, tile + LANE, &item);
    known = warp_last(votes, tag == WHOLE_PREFIX);
    prefix = combine(args, warp_reduce(args, shared, LANE >= known ? item : neutral(args)), prefix);
  } while (known < 0);
  return prefix;
}

/* Memory stays busy while groups wait for each other, if each asks for a later group's tile. */
INLINE void fetch_later_tile(const Args *args, const Job *job) {
  const Index first = get_group_id(0) * GROUP_TILE + AHEAD * PACK;
  if (AHEAD == 0 || first + GROUP_TILE > job->length) return;
  for (int line = get_local_id(0); line < GROUP * PACKS / LINE_PACKS; line += GROUP)
    fetch_early(args, seek(args, first + line * LINE_PACKS * PACK));
}

KERNEL lunacl_clear(JOB_PARAMETERS) {
  if (get_global_id(0) < chunks) {
    FOR_UNROLLED (int w = 0; w < STATE_WORDS; w++)
      ((global Word *)partials)[get_global_id(0) * STATE_WORDS + w] = UNKNOWN;
  }
}

/* Given this warp's total, gives the fold of everything before the warp. All the group calls it. */
INLINE Item prefix_of_warp(const Args *args, const Job *job, Item total, local Item *shared,
                           local int *votes, local Item *totals, local Item *group_prefix) {
  global Word *states = (global Word *)job->partials;
  const Index tile = get_group_id(0), warp = get_local_id(0) / WARP;
  if (LANE == 0) totals[warp] = total;
  barrier(CLK_LOCAL_MEM_FENCE);
  Item own = neutral(args), earlier_warps = own;
  FOR_UNROLLED (int other = 0; other < WARPS; other++) {
    if (other == warp) earlier_warps = own;
    own = combine(args, own, totals[other]);
  }
  if (WARPS == 1 || warp == 0) {
    if (LANE == 0) publish_item(states, tile, own, OWN_TOTAL);
    const Item prefix = look_back(args, job, shared, votes, states, tile);
    if (LANE == 0) {
      publish_item(states, tile, combine(args, prefix, own), WHOLE_PREFIX);
      *group_prefix = prefix;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return combine(args, *group_prefix, earlier_warps);
}
