/* Makes floats of random bits. A name that ends in N stands for a scalar or a vector. */

#include "math/logarithm.cl"
#include "math/trigonometry.cl"

/* Returns a number in [0, 1). */
INLINE floatN unit_floatN(uintN bits) {
  return CAST_N(floatN, as_intN(bits >> 8)) * 0x1p-24f;
}

/* This is the Box-Muller transform. The logarithm's argument is never 0. */
INLINE floatN normal_floatN(ulongN bits) {
  const floatN radius =
      sqrt(-2 * MATH(log, floatN)((CAST_N(floatN, CAST_N(uintN, bits)) + 0.5f) * 0x1p-32f));
  return radius * MATH(cospi, floatN)(2 * unit_floatN(CAST_N(uintN, bits >> 32)));
}
