/* Random numbers from Philox. Each number depends only
   on the element's index, the draw's first counter and the key, so no state is kept in memory.
   Expects nothing. */

#include "math/logarithm.cl"       /* for double */
#include "math/trigonometry.cl"    /* for double */
#include "random/distributions.cl" /* for float */
#include "random/blocks.cl"

INLINE float random_uniform_float(ulong index, ulong counter, ulong key) {
  return unit_float(random_bits_uint(index, counter, key));
}

INLINE float random_normal_float(ulong index, ulong counter, ulong key) {
  return normal_float(random_bits_ulong(index, counter, key));
}

#ifdef cl_khr_fp64
INLINE double unit_double(ulong bits) {
  return (long)(bits >> 11) * 0x1p-53;
}

INLINE double random_uniform_double(ulong index, ulong counter, ulong key) {
  return unit_double(random_bits_ulong(index, counter, key));
}

INLINE double random_normal_double(ulong index, ulong counter, ulong key) {
  const PhiloxBlock w = philox(counter + index, 0, key);
  return sqrt(-2 * MATH(log, double)(1 - unit_double(half_block(w, false)))) *
         MATH(cospi, double)(2 * unit_double(half_block(w, true)));
}
#endif

/* Returns an unbiased integer from 0 to `most` (Lemire, 2019). Each element has its own counter. */
INLINE ulong random_up_to_ulong(ulong counter, ulong most, ulong key) {
  const ulong count = most + 1;
  for (uint attempt = 0;; attempt++) {
    const ulong bits = half_block(philox(counter, attempt, key), false), low = bits * count;
    if (count == 0) return bits;
    if (low >= count || low >= -count % count) return mul_hi(bits, count);
  }
}
