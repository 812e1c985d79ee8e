/* A radix sort on a GPU, least significant digit first (Onesweep: Adinets and Merrill, 2022).
   lunacl_histogram counts the digits of every pass at once, and lunacl_find_starts scans those
   counts. Each pass is then one launch of lunacl_scatter, which reads and writes the keys once.

   Expects what sort/keys.cl does, ITEMS (the keys that a work-item holds), and what
   common/tile_status.cl does. */

#include "sort/keys.cl"

#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)
#define PASSES (KEY_BITS / DIGIT_BITS)
#define TILE (GROUP * ITEMS)

/* Each work-item owns this many consecutive digits: it sums, publishes and looks back for them. */
#define OWN_DIGITS CEIL_DIV(DIGITS, GROUP)

typedef uint Item;
#include "common/addition.cl"
#include "warp/scan.cl"
#include "warp/match.cl"
#include "common/tile_status.cl"

/* A tile has a status for each digit, which is a count with 30 bits in each word, under a tag of
   two bits. The tags change with each pass, so the words need no clearing: those of the last pass
   read as pending. */
#define STATUS_WORDS (sizeof(Count) / 4)
#define TAG_SHIFT 30
#define COUNT_MASK ((1U << TAG_SHIFT) - 1)
#define AGGREGATE_TAG(pass) ((uint)(2 * (pass) + 1) & 3)
#define INCLUSIVE_PREFIX_TAG(pass) ((uint)(2 * (pass) + 2) & 3)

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
                        global Count *restrict statuses, long status_count) {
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
   The arrangement is warp-striped: a warp takes one range, and its lanes take turns.
   The load is not under the condition; see QUIRK_SHARES_BRANCH_RESULT. */
#define DEFINE_TILE_LOAD(name, T, value_of) \
  INLINE void name(const Args *args, Chunk tile, T padding, T *values) { \
    const int count = tile.end - tile.first, first = WARP_ID * WARP * ITEMS + LANE; \
    if (count == TILE) { \
      FOR_UNROLLED (int k = 0; k < ITEMS; k++) \
        values[k] = value_of(load(args, seek(args, tile.first + first + k * WARP), 0)); \
    } else { \
      FOR_UNROLLED (int k = 0; k < ITEMS; k++) { \
        const int place = first + k * WARP; \
        const T value = \
            value_of(load(args, seek(args, tile.first + LESSER(place, count - 1)), 0)); \
        values[k] = place < count ? value : padding; \
      } \
    } \
  }

DEFINE_TILE_LOAD(load_keys, Key, key_of)
DEFINE_TILE_LOAD(load_payloads, Payload, payload_of)

/* Phase 2: rank. A key's rank is its position once the tile is sorted by this pass's digit. */

/* Ranks each key among those of its warp that have the same digit, and leaves the warp's histogram
   in `counters`. */
INLINE void rank_in_warp(local MatchTable *table, local uint *counters, const Key *own_keys,
                         Key flip, int shift, uint *ranks) {
  const LaneMask earlier = ((LaneMask)1 << LANE) - 1;
  FOR_UNROLLED (int k = 0; k < DIGITS; k += WARP) counters[k + LANE] = 0;
  clear_match_table(table);
  FOR_UNROLLED_ON_GPU(int k = 0; k < ITEMS; k++) {
    sync_warp();
    const uint digit = digit_of(own_keys[k], flip, shift),
               before = READ_ONCE(uint, counters[digit]);
    const LaneMask peers = warp_match(table, digit);
    ranks[k] = before + popcount(peers & earlier);
    /* The last lane with this digit updates its counter. */
    if (peers >> LANE == 1) counters[digit] = ranks[k] + 1;
  }
}

/* For each digit that a work-item owns: how many keys of the tile have it, and their first rank. */
typedef struct {
  uint counts[OWN_DIGITS], first_ranks[OWN_DIGITS];
} OwnDigits;

/* Replaces each warp's count of each digit with the rank of its first such key. */
INLINE void scan_counters(const Args *args, local Shared *shared, local uint (*counters)[DIGITS],
                          OwnDigits *own) {
  const int first = LOCAL_ID * OWN_DIGITS;
  uint sum = 0, total;
  FOR_UNROLLED (int d = 0; d < OWN_DIGITS; d++) {
    own->counts[d] = 0;
    if (first < DIGITS)
      FOR_UNROLLED (int warp = 0; warp < WARPS; warp++) own->counts[d] += counters[warp][first + d];
    sum += own->counts[d];
  }
  uint rank = group_scan(args, shared, sum, &total);
  FOR_UNROLLED (int d = 0; d < OWN_DIGITS; d++) {
    own->first_ranks[d] = rank;
    if (first < DIGITS) {
      FOR_UNROLLED (int warp = 0; warp < WARPS; warp++) {
        const uint count = counters[warp][first + d];
        counters[warp][first + d] = rank;
        rank += count;
      }
    }
  }
}

/* The tile in the order of its ranks. The same memory serves the ranking, then the keys, and then
   the payloads. */
typedef union {
  MatchTable tables[WARPS];
  Key keys[TILE];
  Payload payloads[HAS_PAYLOAD ? TILE : 1];
} SortedTile;

/* Turns ranks in the warp into ranks in the tile, and puts each key at its rank. */
INLINE void exchange_keys(local const uint *counters, const Key *own_keys, Key flip, int shift,
                          uint *ranks, local SortedTile *sorted) {
  FOR_UNROLLED (int k = 0; k < ITEMS; k++) {
    ranks[k] += counters[digit_of(own_keys[k], flip, shift)];
    sorted->keys[ranks[k]] = own_keys[k];
  }
}

/* Phase 3: decoupled look-back, separately for each digit. */

INLINE bool owns_digits(void) {
  return LOCAL_ID * OWN_DIGITS < DIGITS;
}

INLINE void publish(global Count *status, uint tag, Count count) {
  FOR_UNROLLED (int w = 0; w < STATUS_WORDS; w++)
    store_status((global uint *)status + w,
                 tag << TAG_SHIFT | (count >> w * TAG_SHIFT & COUNT_MASK));
}

/* Returns the tag of a status, which is `pending` while its words disagree. */
INLINE uint read_status(global Count *status, int tries_left, uint pending, Count *count) {
  const uint low = load_status((global uint *)status, tries_left);
  *count = low & COUNT_MASK;
  if (STATUS_WORDS == 1) return low >> TAG_SHIFT;
  const uint high = load_status((global uint *)status + 1, tries_left);
  *count |= (Count)(high & COUNT_MASK) << TAG_SHIFT;
  return low >> TAG_SHIFT == high >> TAG_SHIFT ? low >> TAG_SHIFT : pending;
}

/* Returns how many keys with this digit are in earlier tiles of the row. `status` is this tile's,
   for the digit. If an earlier tile does not publish in time, this counts its keys itself. */
INLINE Count look_back(const Args *args, Chunk tile, global Count *status, uint digit, Key flip,
                       int pass) {
  Count total = 0;
  for (Index back = 1; back <= tile.index; back++) {
    Count count;
    uint tag;
    int tries = SPINS;
    do {
      tag = read_status(status - back * DIGITS, tries, INCLUSIVE_PREFIX_TAG(pass - 1), &count);
    } while (tag != AGGREGATE_TAG(pass) && tag != INCLUSIVE_PREFIX_TAG(pass) && --tries > 0);
    if (tries > 0) {
      total += count;
      if (tag == INCLUSIVE_PREFIX_TAG(pass)) break;
    } else {
      FOR_ROLLED (Index i = tile.first - back * TILE, end = i + TILE; i < end; i++)
        total += digit_of(key_of(load(args, seek(args, i), 0)), flip, DIGIT_BITS * pass) == digit;
    }
  }
  return total;
}

/* Sets `offsets`, so that a key's position in the output is offsets[digit] + rank. */
INLINE void find_offsets(const Args *args, Chunk tile, long length, long tiles, Key flip, long pass,
                         global const Count *starts, global Count *own_statuses,
                         const OwnDigits *own, local Count *offsets) {
  /* This test must stay out of the loop's condition.
     See QUIRK_MISCOMPILES_DIVERGENT_LOOP_CONDITION. */
  if (owns_digits()) {
    FOR_UNROLLED (int d = 0; d < OWN_DIGITS; d++) {
      const int digit = LOCAL_ID * OWN_DIGITS + d;
      Count offset = tile.row * length;
      if (tiles > 1) {
        const Count before = look_back(args, tile, own_statuses + d, digit, flip, pass);
        publish(own_statuses + d, INCLUSIVE_PREFIX_TAG(pass), before + own->counts[d]);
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
    const Key key = READ_ONCE(Key, sorted->keys[rank]);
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
KERNEL lunacl_scatter(SORT_PARAMETERS, global const Count *restrict starts, global Count *statuses,
                      long pass, long keeps_keys) {
  local Shared shared;
  local uint counters[WARPS][DIGITS];
  local Count offsets[DIGITS];
  local SortedTile sorted;
  const Args args = ARGS;
  const Chunk tile = chunk_of_group(length, TILE, chunks);
  const int shift = DIGIT_BITS * pass, count = tile.end - tile.first;
  global Count *own_statuses = statuses + get_group_id(0) * DIGITS + LOCAL_ID * OWN_DIGITS;
  Key own_keys[ITEMS];
  Payload own_payloads[ITEMS];
  uint ranks[ITEMS];
  uchar digits[ITEMS];
  OwnDigits own;

  /* Pad the tile with the greatest key, so that padding sorts last. */
  load_keys(&args, tile, greatest_key(flip), own_keys);
  rank_in_warp(&sorted.tables[WARP_ID], counters[WARP_ID], own_keys, flip, shift, ranks);
  barrier(CLK_LOCAL_MEM_FENCE);
  scan_counters(&args, &shared, counters, &own);
  if (owns_digits() && chunks > 1)
    FOR_UNROLLED (int d = 0; d < OWN_DIGITS; d++)
      publish(own_statuses + d, AGGREGATE_TAG(pass), own.counts[d]);
  barrier(CLK_LOCAL_MEM_FENCE);
  exchange_keys(counters[WARP_ID], own_keys, flip, shift, ranks, &sorted);
  if (HAS_PAYLOAD) load_payloads(&args, tile, 0, own_payloads);
  find_offsets(&args, tile, length, chunks, flip, pass, starts, own_statuses, &own, offsets);
  barrier(CLK_LOCAL_MEM_FENCE);
  scatter_keys(&sorted, count, offsets, flip, shift, keeps_keys, keys, digits);
#if HAS_PAYLOAD
  scatter_payloads(&sorted, count, offsets, own_payloads, ranks, digits, payloads);
#endif
}
