/* Sines, cosines and tangents. An angle is first written as quarter turns and a small rest. */

#include "math/parts.cl"

#if HAS_OWN_MATH

/* Both take an angle of up to 0.801, which is just above an eighth of a turn. */

INLINE realN sin_near_realN(realN r) {
#pragma OPENCL FP_CONTRACT ON
#if IS_DOUBLE_real
  const real terms[] = {-1.6666666666666664e-1, 8.333333333330427e-3,  -1.9841269835985584e-4,
                        2.7557315709635292e-6,  -2.505105158684691e-8, 1.5912461499839468e-10};
#else
  const real terms[] = {-1.66666644e-1f, 8.33270025e-3f, -1.95777214e-4f};
#endif
  const realN z = r * r;
  return r * z * polynomial_realN(z, terms, COUNT_OF_TERMS(terms)) + r;
}

INLINE realN cos_near_realN(realN r) {
#if IS_DOUBLE_real
  const real terms[] = {1,
                        -0.5,
                        4.1666666666666665e-2,
                        -1.3888888888887071e-3,
                        2.4801587298282116e-5,
                        -2.7557317025923459e-7,
                        2.0876096058995369e-9,
                        -1.1379086634729479e-11};
#else
  const real terms[] = {1, -0.5f, 4.16666644e-2f, -1.38882549e-3f, 2.45377508e-5f};
#endif
  return polynomial_realN(r * r, terms, COUNT_OF_TERMS(terms));
}

INLINE realN sin_of_parts_realN(wholeN quarters, realN r) {
  const realN value = (quarters & 1) != 0 ? cos_near_realN(r) : sin_near_realN(r);
  return as_realN(as_bitsN(value) ^ as_bitsN(quarters & 2) << WIDTH_real - 2);
}

INLINE realN tan_of_parts_realN(wholeN quarters, realN r) {
  const realN sine = sin_near_realN(r), cosine = cos_near_realN(r);
  return ((quarters & 1) != 0 ? -cosine : sine) / ((quarters & 1) != 0 ? sine : cosine);
}

#if !IS_DOUBLE_real
/* Gives x in quarter turns, less a whole number of turns, as the nearest integer and an angle.
   1 / (2 pi) is split into terms of 28 bits, so that each product is exact however large x is. */
INLINE realN reduce_large_angle_realN(realN x, wholeN *quarters) {
  const double terms[] = {0x28be60dp-28,  0xb939105p-56,  0x4a7f09dp-84, 0x5f47d4dp-112,
                          0x377036dp-140, 0x8a5664fp-168, 0x10e4107p-196};
  doubleN whole = 0, rest = 0;
  FOR_UNROLLED (int k = 0; k < COUNT_OF_TERMS(terms); k++) {
    const doubleN turns = CAST_N(doubleN, x) * terms[k];
    rest += 4 * (turns - RINT_N(turns));
    whole += RINT_N(rest);
    rest -= RINT_N(rest);
  }
  *quarters = nearest_integer_realN(CAST_N(realN, whole));
  return CAST_N(realN, rest * M_PI_2);
}
#endif

/* Up to this angle, three parts of pi / 2 are enough. */
#define LARGE_ANGLE_real PICK_real(0x1p15, 0x1p30)

/* The result for a large double is of no use. */
INLINE realN reduce_angle_realN(realN x, wholeN *quarters) {
  *quarters = nearest_integer_realN(x * (real)M_2_PI);
  const realN k = of_integer_realN(*quarters);
  realN r = fma(k, (realN) - (real)M_PI_2, x);
  r = fma(k, (realN)PICK_real(0x1.777a5cp-25, -0x1.1a62633145c07p-54), r);
  r = fma(k, (realN)PICK_real(0x1.ee59dap-50, 0x1.f1976b7ed8fbcp-110), r);
#if !IS_DOUBLE_real
  /* The driver's functions will not do. See QUIRK_MIXES_LANES_IN_TRIGONOMETRY. */
  const wholeN is_large = magnitude_realN(x) > LARGE_ANGLE_real;
  if (ANY_N(is_large)) {
    wholeN of_large;
    const realN rest = reduce_large_angle_realN(x, &of_large);
    r = is_large ? rest : r;
    *quarters = is_large ? of_large : *quarters;
  }
#endif
  return r;
}

/* Gives `value`, except for the large doubles, which go to the driver's function. */
#define RETURN_UNLESS_LARGE_realN(value, function) \
  const realN of_small = (value); \
  const wholeN is_large = magnitude_realN(x) > LARGE_ANGLE_real; \
  if (IS_DOUBLE_real && ANY_N(is_large)) return is_large ? function(x) : of_small; \
  return of_small;

INLINE realN sin_realN(realN x) {
  wholeN quarters;
  const realN r = reduce_angle_realN(x, &quarters);
  RETURN_UNLESS_LARGE_realN(x == 0 ? x : sin_of_parts_realN(quarters, r), sin)
}

INLINE realN cos_realN(realN x) {
  wholeN quarters;
  const realN r = reduce_angle_realN(x, &quarters);
  RETURN_UNLESS_LARGE_realN(sin_of_parts_realN(quarters + 1, r), cos)
}

INLINE realN tan_realN(realN x) {
  wholeN quarters;
  const realN r = reduce_angle_realN(x, &quarters);
  RETURN_UNLESS_LARGE_realN(x == 0 ? x : tan_of_parts_realN(quarters, r), tan)
}

/* An angle in half turns is reduced exactly. */
INLINE realN reduce_half_turns_realN(realN x, wholeN *quarters) {
  const realN near = x - 2 * RINT_N(0.5f * x);
  *quarters = nearest_integer_realN(2 * near);
  return (near - 0.5f * of_integer_realN(*quarters)) * (real)M_PI;
}

INLINE realN sinpi_realN(realN x) {
  wholeN quarters;
  const realN r = reduce_half_turns_realN(magnitude_realN(x), &quarters);
  /* Adding 0 makes a zero positive. */
  return times_sign_realN(sin_of_parts_realN(quarters, r) + 0, x);
}

INLINE realN cospi_realN(realN x) {
  wholeN quarters;
  const realN r = reduce_half_turns_realN(x, &quarters);
  return sin_of_parts_realN(quarters + 1, r) + 0;
}

INLINE realN tanpi_realN(realN x) {
  return sinpi_realN(x) / cospi_realN(x);
}

#endif
