/* A radix sort on a GPU, least significant digit first (Onesweep: Adinets and Merrill, 2022).
   lunacl_histogram counts the digits of every pass at once, and lunacl_find_starts scans those
   counts. Each pass is then one launch of lunacl_scatter, which reads and writes the keys once.

   Expects what sort/keys.cl does, ITEMS (the keys that a work-item holds), SPINS, and STATUS_BITS
   (the width of Count). */

#include "sort/keys.cl"

#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)
#define PASSES (KEY_BITS / DIGIT_BITS)
#define TILE (GROUP * ITEMS)

/* Keys are ranked within logical warps of 32 work-items, so that a uint has a bit for each lane.
   With PTX these are the real warps. Without it, the WARP of common/warp.cl is the work-group. */
#define LOGICAL_WARP 32
#define LOGICAL_WARPS CEIL_DIV(GROUP, LOGICAL_WARP)
#define LOGICAL_LANES LESSER(LOGICAL_WARP, GROUP)

/* Each work-item owns this many consecutive digits: it sums, publishes and looks back for them. */
#define OWN_DIGITS CEIL_DIV(DIGITS, GROUP)

typedef uint Item;
#include "common/addition.cl"
#include "common/warp.cl"

/* A tile has a status word for each digit, which is a count under a tag of two bits. The tags
   change with each pass, so the words need no clearing: those of the last pass read as pending. */
typedef Count Status;
#include "common/tile_status.cl"

#define TAG_SHIFT (STATUS_BITS - 2)
#define AGGREGATE_TAG(pass) ((Status)((2 * (pass) + 1) & 3))
#define INCLUSIVE_PREFIX_TAG(pass) ((Status)((2 * (pass) + 2) & 3))

INLINE uint digit_of(Key key, Key flip, int shift) {
  return (uint)(order_of(key, flip) >> shift) % DIGITS;
}

/* The histogram of all passes. */

typedef Key Binning;

INLINE void count_element(local uint *histogram, Inputs in, Binning flip) {
  FOR_UNROLLED (int pass = 0; pass < PASSES; pass++)
    atomic_inc(&histogram[pass * DIGITS + digit_of(key_of(in), flip, DIGIT_BITS * pass)]);
}

#include "histogram/count_range.cl"

/* Adds to counts[row][part][pass][digit], and clears the status words for the first pass. A part of
   a row is `part_chunks` chunks, whose count fits 32 bits. */
KERNEL lunacl_histogram(SORT_PARAMETERS, global uint *counts, long part_chunks,
                        global Status *restrict statuses, long status_count) {
  local uint histogram[PASSES * DIGITS];
  const Args args = ARGS;
  const Chunk chunk = chunk_of_group(length, chunk_size, chunks);
  for (Index k = get_global_id(0); k < status_count; k += get_global_size(0)) statuses[k] = 0;
  for (int k = get_local_id(0); k < PASSES * DIGITS; k += GROUP) histogram[k] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  count_range(&args, chunk.first, chunk.end, histogram, flip);
  barrier(CLK_LOCAL_MEM_FENCE);
  const Index part =
      chunk.row * CEIL_DIV((Index)chunks, (Index)part_chunks) + chunk.index / (Index)part_chunks;
  for (int k = get_local_id(0); k < PASSES * DIGITS; k += GROUP)
    atomic_add(&counts[part * (PASSES * DIGITS) + k], histogram[k]);
}

/* A work-group fills starts[row][pass], for one row and one pass. */
KERNEL lunacl_find_starts(PLAN_PARAMETERS, global const uint *restrict counts, long parts,
                          global Count *restrict starts) {
  local Count totals[DIGITS];
  const long row = get_group_id(0) / PASSES, pass = get_group_id(0) % PASSES;
  for (int digit = get_local_id(0); digit < DIGITS; digit += GROUP) {
    totals[digit] = 0;
    FOR_ROLLED (long part = row * parts; part < (row + 1) * parts; part++)
      totals[digit] += counts[(part * PASSES + pass) * DIGITS + digit];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int digit = get_local_id(0); digit < DIGITS; digit += GROUP) {
    Count start = 0;
    for (int earlier = 0; earlier < digit; earlier++) start += totals[earlier];
    starts[get_group_id(0) * DIGITS + digit] = start;
  }
}

/* Phase 1: load. */

/* Defines a function that loads this work-item's ITEMS values, and pads past the end of the tile.
   The arrangement is warp-striped: a logical warp takes one range, and its lanes take turns.
   The load is not under the condition; see QUIRK_SHARES_BRANCH_RESULT. */
#define DEFINE_TILE_LOAD(name, T, value_of) \
  INLINE void name(const Args *args, Chunk tile, T padding, T *values) { \
    const int id = get_local_id(0), count = tile.end - tile.first; \
    const int first = id / LOGICAL_WARP * LOGICAL_WARP * ITEMS + id % LOGICAL_WARP; \
    if (count == TILE) { \
      FOR_UNROLLED (int k = 0; k < ITEMS; k++) \
        values[k] = value_of(load(args, seek(args, tile.first + first + k * LOGICAL_LANES), 0)); \
    } else { \
      FOR_UNROLLED (int k = 0; k < ITEMS; k++) { \
        const int place = first + k * LOGICAL_LANES; \
        const T value = \
            value_of(load(args, seek(args, tile.first + LESSER(place, count - 1)), 0)); \
        values[k] = place < count ? value : padding; \
      } \
    } \
  }

DEFINE_TILE_LOAD(load_keys, Key, key_of)
DEFINE_TILE_LOAD(load_payloads, Payload, payload_of)

/* Phase 2: rank. A key's rank is its position once the tile is sorted by this pass's digit.

   match_digit returns a bit for each lane of the logical warp that has the same digit as this one.
   sync_warp must come between two calls of it. */

#if PTX

INLINE void sync_warp(void) {
  asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");
}

INLINE uint match_digit(local uint *shared, uint digit) {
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

INLINE void sync_warp(void) {
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE uint match_digit(local uint *shared, uint digit) {
  shared[get_local_id(0)] = digit;
  sync_warp();
  local const uint *digits = shared + get_local_id(0) / LOGICAL_WARP * LOGICAL_WARP;
  uint peers = 0;
  for (int lane = 0; lane < LOGICAL_LANES; lane++) peers |= (uint)(digits[lane] == digit) << lane;
  return peers;
}

#endif

/* Ranks each key among those of its logical warp that have the same digit, and leaves the warp's
   histogram in `counters`. */
INLINE void rank_in_warp(local uint *shared, local uint *counters, const Key *own_keys, Key flip,
                         int shift, uint *ranks) {
  const uint lane = get_local_id(0) % LOGICAL_WARP, earlier = (1U << lane) - 1;
  FOR_UNROLLED (int k = 0; k < DIGITS; k += LOGICAL_LANES) counters[k + lane] = 0;
  sync_warp();
  FOR_UNROLLED_ON_PTX (int k = 0; k < ITEMS; k++) {
    const uint digit = digit_of(own_keys[k], flip, shift), peers = match_digit(shared, digit);
    ranks[k] = counters[digit] + popcount(peers & earlier);
    sync_warp();
    /* The last lane with this digit updates its counter. */
    if (peers >> lane == 1) counters[digit] = ranks[k] + 1;
    sync_warp();
  }
}

/* For each digit that a work-item owns: how many keys of the tile have it, and their first rank. */
typedef struct {
  uint counts[OWN_DIGITS], first_ranks[OWN_DIGITS];
} OwnDigits;

/* Replaces each logical warp's count of each digit with the rank of its first such key. */
INLINE void scan_counters(const Args *args, local uint *shared, local uint (*counters)[DIGITS],
                          OwnDigits *own) {
  const int first = get_local_id(0) * OWN_DIGITS;
  uint sum = 0, total;
  FOR_UNROLLED (int d = 0; d < OWN_DIGITS; d++) {
    own->counts[d] = 0;
    if (first < DIGITS)
      FOR_UNROLLED (int warp = 0; warp < LOGICAL_WARPS; warp++)
        own->counts[d] += counters[warp][first + d];
    sum += own->counts[d];
  }
  uint rank = group_scan(args, shared, sum, &total);
  FOR_UNROLLED (int d = 0; d < OWN_DIGITS; d++) {
    own->first_ranks[d] = rank;
    if (first < DIGITS) {
      FOR_UNROLLED (int warp = 0; warp < LOGICAL_WARPS; warp++) {
        const uint count = counters[warp][first + d];
        counters[warp][first + d] = rank;
        rank += count;
      }
    }
  }
}

/* The tile in the order of its ranks. The payloads reuse the memory of the keys. */
typedef union {
  Key keys[TILE];
  Payload payloads[HAS_PAYLOAD ? TILE : 1];
} SortedTile;

/* Turns ranks in the logical warp into ranks in the tile, and puts each key at its rank. */
INLINE void exchange_keys(local const uint *counters, const Key *own_keys, Key flip, int shift,
                          uint *ranks, local SortedTile *sorted) {
  FOR_UNROLLED (int k = 0; k < ITEMS; k++) {
    ranks[k] += counters[digit_of(own_keys[k], flip, shift)];
    sorted->keys[ranks[k]] = own_keys[k];
  }
}

/* Phase 3: decoupled look-back, separately for each digit. */

INLINE bool owns_digits(void) {
  return (int)get_local_id(0) * OWN_DIGITS < DIGITS;
}

INLINE void publish_counts(global Status *own_statuses, const OwnDigits *own, long pass) {
  FOR_UNROLLED (int d = 0; d < OWN_DIGITS; d++)
    store_status(own_statuses + d, AGGREGATE_TAG(pass) << TAG_SHIFT | own->counts[d]);
}

/* Returns how many keys with this digit are in earlier tiles of the row. `status` is this tile's
   word for the digit. If an earlier tile does not publish in time, this counts its keys itself. */
INLINE Count look_back(const Args *args, Chunk tile, global Status *status, uint digit, Key flip,
                       int pass) {
  Count total = 0;
  for (Index back = 1; back <= tile.index; back++) {
    Status seen, tag;
    int spin = 0;
    do {
      seen = load_status(status - back * DIGITS);
      tag = seen >> TAG_SHIFT;
    } while (tag != AGGREGATE_TAG(pass) && tag != INCLUSIVE_PREFIX_TAG(pass) && ++spin < SPINS);
    if (spin < SPINS) {
      total += seen ^ tag << TAG_SHIFT;
      if (tag == INCLUSIVE_PREFIX_TAG(pass)) break;
    } else {
#pragma unroll 1
      for (Index i = tile.first - back * TILE, end = i + TILE; i < end; i++)
        total += digit_of(key_of(load(args, seek(args, i), 0)), flip, DIGIT_BITS * pass) == digit;
    }
  }
  return total;
}

/* Sets `offsets`, so that a key's position in the output is offsets[digit] + rank. */
INLINE void find_offsets(const Args *args, Chunk tile, long length, long tiles, Key flip, long pass,
                         global const Count *starts, global Status *own_statuses,
                         const OwnDigits *own, local Count *offsets) {
  /* This test must stay out of the loop's condition.
     See QUIRK_MISCOMPILES_DIVERGENT_LOOP_CONDITION. */
  if (owns_digits()) {
    FOR_UNROLLED (int d = 0; d < OWN_DIGITS; d++) {
      const int digit = (int)get_local_id(0) * OWN_DIGITS + d;
      Count offset = tile.row * length;
      if (tiles > 1) {
        const Count before = look_back(args, tile, own_statuses + d, digit, flip, pass);
        store_status(own_statuses + d,
                     INCLUSIVE_PREFIX_TAG(pass) << TAG_SHIFT | (before + own->counts[d]));
        offset +=
            starts[(tile.row * PASSES + pass) * DIGITS + digit] + before - own->first_ranks[d];
      }
      offsets[digit] = offset;
    }
  }
}

/* Phase 4: scatter. Neighbouring work-items take neighbouring ranks, so the writes are coalesced.
   The tile has `count` keys, and the ranks after those are padding. */

/* Leaves each key's digit in `digits`, for scatter_payloads. */
INLINE void scatter_keys(local SortedTile *sorted, int count, local const Count *offsets, Key flip,
                         int shift, bool keeps_keys, global Key *keys, uchar *digits) {
  FOR_UNROLLED (int k = 0; k < ITEMS; k++) {
    const int rank = k * GROUP + (int)get_local_id(0);
    /* Without `volatile`, the key could be read again after the payloads have overwritten it.
       See QUIRK_REREADS_LOCAL_MEMORY. */
    const Key key = PTX ? sorted->keys[rank] : ((volatile local Key *)sorted->keys)[rank];
    digits[k] = digit_of(key, flip, shift);
    if (rank < count && (!HAS_PAYLOAD || keeps_keys))
      keys[(Count)(offsets[digits[k]] + rank)] = key;
  }
}

INLINE void scatter_payloads(local SortedTile *sorted, int count, local const Count *offsets,
                             const Payload *own_payloads, const uint *ranks, const uchar *digits,
                             global Payload *payloads) {
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_UNROLLED (int k = 0; k < ITEMS; k++) sorted->payloads[ranks[k]] = own_payloads[k];
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_UNROLLED (int k = 0; k < ITEMS; k++) {
    const int rank = k * GROUP + (int)get_local_id(0);
    if (rank < count) payloads[(Count)(offsets[digits[k]] + rank)] = sorted->payloads[rank];
  }
}

/* One pass, in which each chunk is one tile. starts[row][pass][digit] is where a digit's keys start
   in their row. A row of only one tile uses neither `starts` nor `statuses`. */
KERNEL lunacl_scatter(SORT_PARAMETERS, global const Count *restrict starts, global Status *statuses,
                      long pass, long keeps_keys) {
  local uint shared[GROUP], counters[LOGICAL_WARPS][DIGITS];
  local Count offsets[DIGITS];
  local SortedTile sorted;
  const Args args = ARGS;
  const Chunk tile = chunk_of_group(length, TILE, chunks);
  const int id = get_local_id(0), warp = id / LOGICAL_WARP;
  const int shift = DIGIT_BITS * pass, count = tile.end - tile.first;
  global Status *own_statuses = statuses + get_group_id(0) * DIGITS + id * OWN_DIGITS;
  Key own_keys[ITEMS];
  Payload own_payloads[ITEMS];
  uint ranks[ITEMS];
  uchar digits[ITEMS];
  OwnDigits own;

  /* Pad the tile with the greatest key, so that padding sorts last. */
  load_keys(&args, tile, greatest_key(flip), own_keys);
  rank_in_warp(shared, counters[warp], own_keys, flip, shift, ranks);
  barrier(CLK_LOCAL_MEM_FENCE);
  scan_counters(&args, shared, counters, &own);
  if (owns_digits() && chunks > 1) publish_counts(own_statuses, &own, pass);
  barrier(CLK_LOCAL_MEM_FENCE);
  exchange_keys(counters[warp], own_keys, flip, shift, ranks, &sorted);
  if (HAS_PAYLOAD) load_payloads(&args, tile, 0, own_payloads);
  find_offsets(&args, tile, length, chunks, flip, pass, starts, own_statuses, &own, offsets);
  barrier(CLK_LOCAL_MEM_FENCE);
  scatter_keys(&sorted, count, offsets, flip, shift, keeps_keys, keys, digits);
#if HAS_PAYLOAD
  scatter_payloads(&sorted, count, offsets, own_payloads, ranks, digits, payloads);
#endif
}
