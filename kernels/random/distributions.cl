/* Makes floats of random bits. A name that ends in N stands for a scalar or a vector. */

#include "math/logarithm.cl"

/* Returns a number in [0, 1). */
INLINE floatN unit_floatN(uintN bits) {
  return CAST_N(floatN, as_intN(bits >> 8)) * 0x1p-24f;
}

/* Gives cos(2 pi turns), for turns from 0 to 1, as the sine of an exact angle in half turns. */
INLINE floatN cos_of_turns_floatN(floatN turns) {
#pragma OPENCL FP_CONTRACT ON
  const floatN x = 2 * fabs(turns - 0.5f) - 0.5f, z = x * x;
  return x * (3.14159264f + z * (-5.16771008f + z * (2.55007739f + z * (-0.598290411f + z * 0.0776559123f))));
}

#if PTX
/* The hardware's logarithm has a small absolute error, which near 1 is too large a relative one. */
INLINE floatN radius_of_floatN(floatN u) {
#pragma OPENCL FP_CONTRACT ON
  const floatN f = 1 - u;
  const floatN series = f * (2 + f * (0.999999781f + f * (0.666719098f + f * (0.498000484f + f * (0.427310688f + f * (0.170748455f + f * 0.694194763f))))));
  return native_sqrt(u > 0.7f ? series : -2 * M_LN2_F * native_log2(u));
}
#else
INLINE floatN radius_of_floatN(floatN u) {
  return sqrt(-2 * MATH(log, floatN)(u));
}
#endif

/* This is the Box-Muller transform. The logarithm's argument is never 0. */
INLINE floatN normal_floatN(ulongN bits) {
  return radius_of_floatN((CAST_N(floatN, CAST_N(uintN, bits)) + 0.5f) * 0x1p-32f) *
         cos_of_turns_floatN(unit_floatN(CAST_N(uintN, bits >> 32)));
}
