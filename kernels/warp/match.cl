/* warp_match(table, byte) returns a bit for each lane of the warp that has the same byte as this
   one, and also acts as sync_warp(). The warp's MatchTable is in local memory. It needs
   clear_match_table before the first call, and sync_warp() must come before each.
   Expects PREFERS_BALLOT. */

#include "warp/lanes.cl"

#define MASK_WORDS CEIL_DIV(WARP, 32)

#define BY_BALLOT (HAS_BALLOT && PREFERS_BALLOT)

/* Without a ballot, the lanes set their bits in the mask of their byte. */
typedef struct {
  uint masks[BY_BALLOT ? 1 : 256][MASK_WORDS];
} MatchTable;

#if BY_BALLOT

INLINE void clear_match_table(local MatchTable *table) {}

INLINE LaneMask warp_match(local MatchTable *table, uint byte) {
  LaneMask peers = ~(LaneMask)0 >> (8 * sizeof(LaneMask) - WARP);
  FOR_UNROLLED_ON_GPU(uint bit = 1; bit < 256; bit *= 2) {
    const LaneMask set = warp_ballot(byte & bit);
    peers &= byte & bit ? set : ~set;
  }
  sync_warp();
  return peers;
}

#else

INLINE void clear_match_table(local MatchTable *table) {
  for (int byte = LANE; byte < 256; byte += WARP)
    FOR_UNROLLED (int w = 0; w < MASK_WORDS; w++) table->masks[byte][w] = 0;
}

INLINE LaneMask warp_match(local MatchTable *table, uint byte) {
  local uint *mask = table->masks[byte];
  atomic_or(mask + LANE / 32, 1U << LANE % 32);
  sync_warp();
  const uint low = READ_ONCE(uint, mask[0]);
  const LaneMask peers = WARP > 32 ? upsample(READ_ONCE(uint, mask[MASK_WORDS - 1]), low) : low;
  sync_warp();
  if (peers >> LANE == 1)
    FOR_UNROLLED (int w = 0; w < MASK_WORDS; w++) mask[w] = 0;
  return peers;
}

#endif
