/* One stable pass of a least-significant-digit sort on a GPU: count, (a running sum,) scatter.
   A group takes one chunk, a tile at a time. Teams of 32 rank their keys by finding the lanes
   with the same digit; the tile is then reordered in local memory, so that writes form runs. */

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

INLINE Item neutral(const Streams *s) {
  return 0;
}

INLINE Item combine(const Streams *s, Item a, Item b) {
  return a + b;
}

#include "common/warp.cl"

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

KERNEL lunacl_count(SORT_PARAMETERS, global Count *restrict counts, long shift) {
  local uint own[DIGITS];
  const Streams s = STREAMS;
  const Chunk part = chunk_of_group(length, chunk, chunks);
  for (int digit = get_local_id(0); digit < DIGITS; digit += GROUP) own[digit] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  enum { PACKS = 4, STEP = GROUP * PACKS * PACK };
  Index next = part.first;
  for (; next + STEP <= part.end; next += STEP) {
    Inputs in[PACKS][PACK];
    FOR_UNROLLED (int p = 0; p < PACKS; p++)
      load_pack(&s, seek(&s, next + (p * GROUP + get_local_id(0)) * PACK), in[p]);
    FOR_UNROLLED (int k = 0; k < PACKS * PACK; k++)
      atomic_inc(&own[digit_of(key_of(in[k / PACK][k % PACK]), flip, shift)]);
  }
  for (next += get_local_id(0); next < part.end; next += GROUP)
    atomic_inc(&own[digit_of(key_of(load(&s, seek(&s, next), 0)), flip, shift)]);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int digit = get_local_id(0); digit < DIGITS; digit += GROUP)
    counts[count_index(part, chunks, DIGITS, digit)] = own[digit];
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

/* Turns each team's counts into places in the tile, and `next` into what these are offset by in
   the result. A work-item looks after OWN_DIGITS digits. */
INLINE void place_digits(const Streams *s, local uint *shared, local uint (*counters)[DIGITS],
                         local Count *offsets, Count *next) {
  const int first = get_local_id(0) * OWN_DIGITS;
  uint counts[OWN_DIGITS][TEAMS], sum = 0, total;
  if (first < DIGITS) {
    FOR_UNROLLED (int d = 0; d < OWN_DIGITS; d++)
      FOR_UNROLLED (int team = 0; team < TEAMS; team++)
        sum += counts[d][team] = counters[team][first + d];
  }
  uint place = group_scan(s, shared, sum, &total);
  if (first < DIGITS) {
    FOR_UNROLLED (int d = 0; d < OWN_DIGITS; d++) {
      const Count offset = offsets[first + d] = next[d] - place;
      FOR_UNROLLED (int team = 0; team < TEAMS; team++) {
        counters[team][first + d] = place;
        place += counts[d][team];
      }
      next[d] = offset + place;
    }
  }
}

KERNEL lunacl_scatter(SORT_PARAMETERS, global const Count *restrict starts, long shift,
                      long keeps_keys) {
  local uint shared[GROUP], counters[TEAMS][DIGITS];
  local Count offsets[DIGITS];
  local Key tile_keys[TILE];
  local Payload tile_payloads[HAS_PAYLOAD ? TILE : 1];
  const Streams s = STREAMS;
  const Chunk part = chunk_of_group(length, chunk, chunks);
  const int id = get_local_id(0), team = id / TEAM, stride = LESSER(TEAM, GROUP);
  Count next[OWN_DIGITS];
  FOR_UNROLLED (int d = 0; d < OWN_DIGITS; d++)
    next[d] = starts[count_index(part, chunks, DIGITS, (id * OWN_DIGITS + d) % DIGITS)];

  for (Index tile = part.first; tile < part.end; tile += TILE) {
    /* Filling out the last tile with the last key puts the filler at its end. */
    const int count = LESSER(part.end - tile, TILE), first = team * TEAM * ITEMS + id % TEAM;
    Key own[ITEMS];
    Payload carried[ITEMS];
    uint ranks[ITEMS];
    FOR_UNROLLED (int k = 0; k < ITEMS; k++) {
      own[k] = last_key(flip);
      carried[k] = 0;
      if (first + k * stride < count) {
        const Inputs in = load(&s, seek(&s, tile + first + k * stride), 0);
        own[k] = key_of(in);
        carried[k] = payload_of(in);
      }
    }
    rank_in_team(shared, counters[team], own, flip, shift, ranks);
    barrier(CLK_LOCAL_MEM_FENCE);
    place_digits(&s, shared, counters, offsets, next);
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_UNROLLED (int k = 0; k < ITEMS; k++) {
      const uint place = ranks[k] + counters[team][digit_of(own[k], flip, shift)];
      tile_keys[place] = own[k];
      if (HAS_PAYLOAD) tile_payloads[place] = carried[k];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_UNROLLED (int k = 0; k < ITEMS; k++) {
      const int place = k * GROUP + id;
      const Key key = tile_keys[place];
      const Count to = offsets[digit_of(key, flip, shift)] + place;
      if (place < count && (!HAS_PAYLOAD || keeps_keys)) keys[to] = key;
      if (place < count && HAS_PAYLOAD) payloads[to] = tile_payloads[place];
    }
  }
}

/* For short rows: each key counts those that go before it. */
KERNEL lunacl_sort_rows(SORT_PARAMETERS) {
  const Streams s = STREAMS;
  const Index place = get_global_id(0);
  if (place >= s.size) return;
  const Index first = place - place % (Index)length;
  const Inputs in = load(&s, seek(&s, place), 0);
  const Key order = order_of(key_of(in), flip);
  Index to = first;
  Cursor c = seek(&s, first);
  for (Index other = first; other < first + (Index)length; other++, advance(&s, &c, 1)) {
    const Key rival = order_of(key_of(load(&s, c, 0)), flip);
    to += other < place ? rival <= order : rival < order;
  }
  keys[to] = key_of(in);
  if (HAS_PAYLOAD) payloads[to] = payload_of(in);
}
