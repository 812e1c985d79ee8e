/* The draws of random/philox.cl for 16 neighbouring elements, the first at a multiple of 16.
   Expects common/vectors.cl. */

#include "random/philox.cl"

#include "common/math.cl" /* for 16 lanes */

#include "random/distributions.cl" /* for 16 lanes */

/* Gives the blocks of four consecutive counters. A block is two pairs of words, and each pair is
   one lane, so a round is one multiplication and one shuffle. */
INLINE ulong8 philox_blocks(ulong counter, ulong key) {
  ulong8 pairs = (ulong8)(counter, 0, counter + 1, 0, counter + 2, 0, counter + 3, 0);
  const ulong2 factors = (ulong2)(PHILOX_FIRST_FACTOR, PHILOX_SECOND_FACTOR);
  uint2 keys = (uint2)((uint)key, (uint)(key >> 32));
  FOR_UNROLLED (int turn = 0; turn < PHILOX_ROUNDS; turn++) {
    const uint16 products = as_uint16((pairs & 0xffffffffUL) * factors.s01010101);
    pairs = as_ulong8(products.s32107654ba98fedc) ^ pairs >> 32 ^ CAST_16(ulong8, keys.s01010101);
    keys += (uint2)(PHILOX_LOW_STEP, PHILOX_HIGH_STEP);
  }
  return pairs;
}

INLINE uint16 random_bits_uint16(ulong index, ulong counter, ulong key) {
  return as_uint16(philox_blocks(counter + index / 4, key));
}

INLINE ulong16 random_bits_ulong16(ulong index, ulong counter, ulong key) {
  const ulong first = counter + index / 2;
  return (ulong16)(philox_blocks(first, key), philox_blocks(first + 4, key));
}

INLINE float16 random_uniform_float16(ulong index, ulong counter, ulong key) {
  return unit_float16(random_bits_uint16(index, counter, key));
}

INLINE float16 random_normal_float16(ulong index, ulong counter, ulong key) {
  return normal_float16(random_bits_ulong16(index, counter, key));
}
