/* A least-significant-digit sort on a GPU (Adinets and Merrill's Onesweep). One kernel counts
   every digit; then each pass reads and writes the keys once. A group takes one tile. Teams of 32
   rank their keys by finding the lanes with the same digit, and the tile is reordered in local
   memory, so that writes form runs. Each digit's place comes from a look back at earlier tiles. */

#include "sort/keys.cl"

#ifndef ITEMS
#define ITEMS 16 /* keys for each work-item in a tile */
#endif

#define DIGITS 256
#define TEAM 32
#define TEAMS PIECES(GROUP, TEAM)
#define TILE (GROUP * ITEMS)
#define OWN_DIGITS PIECES(DIGITS, GROUP)

typedef uint Item;

INLINE Item neutral(const Args *args) {
  return 0;
}

INLINE Item combine(const Args *args, Item a, Item b) {
  return a + b;
}

#include "common/warp.cl"

/* A tile's count of a digit, under a tag of two bits. The tags move on with each pass, so what
   the last one left reads as unknown. */
typedef Count Word;
#include "common/tile_status.cl"

#define TAG_SHIFT (WORD_BITS - 2)
#define OWN_TOTAL(pass) ((Word)((2 * (pass) + 1) & 3))
#define WHOLE_PREFIX(pass) ((Word)((2 * (pass) + 2) & 3))
#define PASSES (KEY_BITS / 8)

INLINE uint digit_of(Key key, Key flip, int shift) {
  return (uint)(order_of(key, flip) >> shift) % DIGITS;
}

#if PTX

INLINE void sync_team(void) {
  asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");
}

/* One bit for each lane of the team that has this digit. */
INLINE uint peers_of(local uint *shared, uint digit) {
  uint peers = ~0U;
  FOR_UNROLLED (uint bit = 1; bit < DIGITS; bit *= 2) {
    uint alike;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; "
                 "@!p not.b32 %0, %0; }"
                 : "=r"(alike)
                 : "r"(digit & bit));
    peers &= alike;
  }
  return peers;
}

#else

INLINE void sync_team(void) {
  barrier(CLK_LOCAL_MEM_FENCE);
}

/* sync_team must come between two calls. */
INLINE uint peers_of(local uint *shared, uint digit) {
  shared[get_local_id(0)] = digit;
  sync_team();
  local const uint *team = shared + get_local_id(0) / TEAM * TEAM;
  uint peers = 0;
  for (int lane = 0; lane < LESSER(TEAM, GROUP); lane++)
    peers |= (uint)(team[lane] == digit) << lane;
  return peers;
}

#endif

INLINE void count_key(local uint *own, Key key, Key flip) {
  FOR_UNROLLED (int pass = 0; pass < PASSES; pass++)
    atomic_inc(&own[pass * DIGITS + digit_of(key, flip, 8 * pass)]);
}

/* Fills counts[row][chunk][pass][digit], and clears the tiles' words. */
KERNEL lunacl_count(SORT_PARAMETERS, global Count *restrict counts, global Word *restrict words,
                    long word_count) {
  local uint own[PASSES * DIGITS];
  const Args args = ARGS;
  const Chunk part = chunk_of_group(length, chunk, chunks);
  for (Index k = get_global_id(0); k < word_count; k += get_global_size(0)) words[k] = 0;
  for (int k = get_local_id(0); k < PASSES * DIGITS; k += GROUP) own[k] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  enum { PACKS = 4, STEP = GROUP * PACKS * PACK };
  Index next = part.first;
  for (; next + STEP <= part.end; next += STEP) {
    Inputs in[PACKS][PACK];
    FOR_UNROLLED (int p = 0; p < PACKS; p++)
      load_pack(&args, seek(&args, next + (p * GROUP + get_local_id(0)) * PACK), in[p]);
    FOR_UNROLLED (int k = 0; k < PACKS * PACK; k++)
      count_key(own, key_of(in[k / PACK][k % PACK]), flip);
  }
  for (next += get_local_id(0); next < part.end; next += GROUP)
    count_key(own, key_of(load(&args, seek(&args, next), 0)), flip);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int k = get_local_id(0); k < PASSES * DIGITS; k += GROUP)
    counts[get_group_id(0) * (PASSES * DIGITS) + k] = own[k];
}

/* Gives each key its place among the team's keys of its digit, and leaves their counts. */
INLINE void rank_in_team(local uint *shared, local uint *counters, const Key *own, Key flip,
                         int shift, uint *ranks) {
  const uint lane = get_local_id(0) % TEAM, earlier = (1U << lane) - 1;
  FOR_UNROLLED (int k = 0; k < DIGITS; k += LESSER(TEAM, GROUP)) counters[k + lane] = 0;
  sync_team();
  FOR_UNROLLED_ON_PTX (int k = 0; k < ITEMS; k++) {
    const uint digit = digit_of(own[k], flip, shift), peers = peers_of(shared, digit);
    ranks[k] = counters[digit] + popcount(peers & earlier);
    sync_team();
    if (peers >> lane == 1) counters[digit] = ranks[k] + 1;
    sync_team();
  }
}

/* Turns each team's counts into places in the tile. A work-item looks after OWN_DIGITS digits, and
   is left with their totals and first places. */
INLINE void place_digits(const Args *args, local uint *shared, local uint (*counters)[DIGITS],
                         uint *totals, uint *firsts) {
  const int first = get_local_id(0) * OWN_DIGITS;
  uint sum = 0, all;
  FOR_UNROLLED (int d = 0; d < OWN_DIGITS; d++) {
    totals[d] = 0;
    if (first < DIGITS)
      FOR_UNROLLED (int team = 0; team < TEAMS; team++) totals[d] += counters[team][first + d];
    sum += totals[d];
  }
  uint place = group_scan(args, shared, sum, &all);
  FOR_UNROLLED (int d = 0; d < OWN_DIGITS; d++) {
    firsts[d] = place;
    if (first < DIGITS) {
      FOR_UNROLLED (int team = 0; team < TEAMS; team++) {
        const uint count = counters[team][first + d];
        counters[team][first + d] = place;
        place += count;
      }
    }
  }
}

/* How many keys with this digit come before the tile in its row. `word` is the tile's own. */
INLINE Count look_back(const Args *args, Chunk part, global Word *word, uint digit, Key flip,
                       int pass) {
  Count total = 0;
  for (Index back = 1; back <= part.number; back++) {
    Word seen, tag;
    int spin = 0;
    do {
      seen = peek(word - back * DIGITS);
      tag = seen >> TAG_SHIFT;
    } while (tag != OWN_TOTAL(pass) && tag != WHOLE_PREFIX(pass) && ++spin < SPINS);
    if (spin < SPINS) {
      total += seen ^ tag << TAG_SHIFT;
      if (tag == WHOLE_PREFIX(pass)) break;
    } else {
#pragma unroll 1
      for (Index i = part.first - back * TILE, end = i + TILE; i < end; i++)
        total += digit_of(key_of(load(args, seek(args, i), 0)), flip, 8 * pass) == digit;
    }
  }
  return total;
}

/* This work-item's keys, in its team's order. Past the end it is the last key, which so stays last.
 */
#define LOAD_TILE(values, value_of, filler) \
  if (count == TILE) { \
    FOR_UNROLLED (int k = 0; k < ITEMS; k++) \
      values[k] = value_of(load(&args, seek(&args, part.first + first + k * stride), 0)); \
  } else { \
    FOR_UNROLLED (int k = 0; k < ITEMS; k++) \
      values[k] = first + k * stride < count \
                      ? value_of(load(&args, seek(&args, part.first + first + k * stride), 0)) \
                      : filler; \
  }

/* Here a chunk is one tile. `starts` is [row][pass][digit]; a row of one tile needs neither it nor
 * words. */
KERNEL lunacl_scatter(SORT_PARAMETERS, global const Count *restrict starts, global Word *words,
                      long pass, long keeps_keys) {
  local uint shared[GROUP], counters[TEAMS][DIGITS];
  local Count offsets[DIGITS];
  local union {
    Key keys[TILE];
    Payload payloads[HAS_PAYLOAD ? TILE : 1];
  } tile;
  const Args args = ARGS;
  const Chunk part = chunk_of_group(length, TILE, chunks);
  const int id = get_local_id(0), team = id / TEAM, stride = LESSER(TEAM, GROUP), shift = 8 * pass;
  const int count = part.end - part.first, first = team * TEAM * ITEMS + id % TEAM;
  global Word *own_words = words + get_group_id(0) * DIGITS + id * OWN_DIGITS;
  const bool has_digits = id * OWN_DIGITS < DIGITS;

  Key own[ITEMS];
  uint places[ITEMS], totals[OWN_DIGITS], firsts[OWN_DIGITS];
  LOAD_TILE(own, key_of, last_key(flip))
  rank_in_team(shared, counters[team], own, flip, shift, places);
  barrier(CLK_LOCAL_MEM_FENCE);
  place_digits(&args, shared, counters, totals, firsts);
  if (has_digits && chunks > 1)
    FOR_UNROLLED (int d = 0; d < OWN_DIGITS; d++)
      publish(own_words + d, OWN_TOTAL(pass) << TAG_SHIFT | totals[d]);
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_UNROLLED (int k = 0; k < ITEMS; k++) {
    places[k] += counters[team][digit_of(own[k], flip, shift)];
    tile.keys[places[k]] = own[k];
  }
  Payload carried[ITEMS];
  if (HAS_PAYLOAD) LOAD_TILE(carried, payload_of, 0)
  /* PoCL 3.1 on AVX-512 miscompiles this loop if `has_digits` is part of its condition. */
  if (has_digits) {
    FOR_UNROLLED (int d = 0; d < OWN_DIGITS; d++) {
      const int digit = id * OWN_DIGITS + d;
      Count offset = part.row * length;
      if (chunks > 1) {
        const Count before = look_back(&args, part, own_words + d, digit, flip, pass);
        publish(own_words + d, WHOLE_PREFIX(pass) << TAG_SHIFT | (before + totals[d]));
        offset += starts[(part.row * PASSES + pass) * DIGITS + digit] + before - firsts[d];
      }
      offsets[digit] = offset;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  uchar digits[ITEMS];
  FOR_UNROLLED (int k = 0; k < ITEMS; k++) {
    const int place = k * GROUP + id;
    /* PoCL 7.1 would otherwise read it again for the digit, when the payloads have replaced it. */
    const Key key = PTX ? tile.keys[place] : ((volatile local Key *)tile.keys)[place];
    digits[k] = digit_of(key, flip, shift);
    if (place < count && (!HAS_PAYLOAD || keeps_keys))
      keys[(Count)(offsets[digits[k]] + place)] = key;
  }
#if HAS_PAYLOAD
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_UNROLLED (int k = 0; k < ITEMS; k++) tile.payloads[places[k]] = carried[k];
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_UNROLLED (int k = 0; k < ITEMS; k++) {
    const int place = k * GROUP + id;
    if (place < count) payloads[(Count)(offsets[digits[k]] + place)] = tile.payloads[place];
  }
#endif
}

/* For short rows: each key counts those that go before it. */
KERNEL lunacl_sort_rows(SORT_PARAMETERS) {
  const Args args = ARGS;
  const Index place = get_global_id(0);
  if (place >= args.size) return;
  const Index first = place - place % (Index)length;
  const Inputs in = load(&args, seek(&args, place), 0);
  const Key order = order_of(key_of(in), flip);
  Index to = first;
  Cursor c = seek(&args, first);
  for (Index other = first; other < first + (Index)length; other++, advance(&args, &c, 1)) {
    const Key rival = order_of(key_of(load(&args, c, 0)), flip);
    to += other < place ? rival <= order : rival < order;
  }
  keys[to] = key_of(in);
  if (HAS_PAYLOAD) payloads[to] = payload_of(in);
}
