/* Makes floats of random bits. A name that ends in N stands for a scalar or a vector. */

#include "common/prelude.cl"

/* Returns a number in [0, 1). */
INLINE floatN unit_floatN(uintN bits) {
  return CAST_N(floatN, as_intN(bits >> 8)) * 0x1p-24f;
}

/* Gives cos(2 pi turns), for turns from 0 to 1, as the sine of an exact angle in half turns. */
INLINE floatN cos_of_turns_floatN(floatN turns) {
#pragma OPENCL FP_CONTRACT ON
  const floatN x = 2 * fabs(turns - 0.5f) - 0.5f, z = x * x;
  return x * (3.14159264f +
              z * (-5.16771008f + z * (2.55007739f + z * (-0.598290411f + z * 0.0776559123f))));
}

/* Gives sqrt(-2 log u) for a normal number up to 1, which is m * 2^k with m near 1. */
INLINE floatN radius_of_floatN(floatN u) {
#pragma OPENCL FP_CONTRACT ON
  const intN k = (as_intN(u) - as_int(M_SQRT1_2_F)) >> 23;
  const floatN f = as_floatN(as_uintN(u) - (as_uintN(k) << 23)) - 1;
  const floatN high = 0.331771059f + f * (-0.29670333f + f * (0.283183396f + f * -0.175704337f));
  const floatN series =
      0.999999943f + f * (-0.666673418f + f * (0.500022913f + f * (-0.399440577f + f * high)));
  const floatN square = CAST_N(floatN, k) * (-2 * M_LN2_F) + (f * f * series - 2 * f);
  /* NVIDIA's root is within two units of the last place, and much faster than an exact one. */
  return PTX ? native_sqrt(square) : sqrt(square);
}

/* This is the Box-Muller transform. The logarithm's argument is never 0. */
INLINE floatN normal_floatN(ulongN bits) {
  return radius_of_floatN((CAST_N(floatN, CAST_N(uintN, bits)) + 0.5f) * 0x1p-32f) *
         cos_of_turns_floatN(unit_floatN(CAST_N(uintN, bits >> 32)));
}
