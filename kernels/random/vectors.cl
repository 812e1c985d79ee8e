/* The draws of random/philox.cl for 16 neighbouring elements, the first at a multiple of 16.
   Expects common/vectors.cl. */

#include "random/philox.cl"

#include "random/distributions.cl" /* for float16 */

/* Gives the blocks of four consecutive counters. The lower lanes hold their words a and b, and the
   upper lanes c and d, so a round is one multiplication and a swap of halves. Only the low 32 bits
   of a lane count. The counters are in the order that makes the last shuffle cheapest. */
INLINE ulong8 philox_blocks(ulong counter, ulong key) {
  const ulong8 factors = (ulong8)((ulong4)PHILOX_FIRST_FACTOR, (ulong4)PHILOX_SECOND_FACTOR);
  const ulong8 steps = (ulong8)((ulong4)PHILOX_LOW_STEP, (ulong4)PHILOX_HIGH_STEP);
  ulong8 keys = (ulong8)((ulong4)key, (ulong4)(key >> 32));
  ulong8 ac = (ulong8)(counter + (ulong4)(0, 2, 1, 3), (ulong4)0), bd = ac >> 32;
  FOR_UNROLLED (int turn = 0; turn < PHILOX_ROUNDS; turn++) {
    const ulong8 products = ((ac & 0xffffffffUL) * factors).s45670123;
    ac = products >> 32 ^ (bd ^ keys);
    bd = products;
    keys += steps;
  }
  return ((ac & 0xffffffffUL) | bd << 32).s04261537;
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
