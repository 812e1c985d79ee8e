/* exp, log, sin, cos and erf for float. CPU drivers call their own versions one element at a time,
   or have slow ones for vectors. If OWN_MATH is 1, these branch-free versions replace them. All are
   within OpenCL's error bounds.

   A name that ends in N stands for a scalar or a vector; see lua/lunacl/codegen/source.lua. */

#include "common/prelude.cl"

#if OWN_MATH && defined cl_khr_fp64

/* Writes x as k log 2 + r, and sums the series of exp r. Adding `shifter` rounds to an integer. The
   power of two is applied in halves, so that a subnormal result is rounded only once. */
INLINE floatN exp_floatN(floatN x) {
#pragma OPENCL FP_CONTRACT ON
  const float shifter = 0x1.8p23f;
  const floatN near = x > 89 ? (floatN)89 : x < -104 ? (floatN)0 : x;
  const floatN shifted = near * M_LOG2E_F + shifter, whole = shifted - shifter;
  const floatN r = near - whole * 0x1.62e4p-1f - whole * 0x1.7f7d1cp-20f;
  const floatN tail = 1.0f / 120 + r * (1.0f / 720 + r * (1.0f / 5040));
  const floatN series = 1 + (r + r * r * (0.5f + r * (1.0f / 6 + r * (1.0f / 24 + r * tail))));
  const intN k = as_intN(shifted) - as_int(shifter), first = k >> 1;
  const floatN value =
      series * as_floatN(as_uintN(first + 127) << 23) * as_floatN(as_uintN(k - first + 127) << 23);
  return x < -104 ? (floatN)0 : value;
}

/* Writes x as m * 2^e with m near 1, and sums the series of log m = 2 atanh((m - 1) / (m + 1)). */
INLINE floatN log_floatN(floatN x) {
#pragma OPENCL FP_CONTRACT ON
  const uint root_half = 0x3f3504f3;
  const uintN bits = as_uintN(x < FLT_MIN ? x * 0x1p25f : x);
  const intN exponent = as_intN(bits - root_half) >> 23;
  const floatN f = as_floatN(bits - (as_uintN(exponent) << 23)) - 1;
  const floatN e = CAST_N(floatN, exponent) - (x < FLT_MIN ? (floatN)25 : (floatN)0);
  const floatN s = f / (2 + f), z = s * s;
  const floatN series = z * (2.0f / 3 + z * (2.0f / 5 + z * (2.0f / 7 + z * (2.0f / 9))));
  const floatN value = e * 0x1.62e4p-1f + (f - (s * (f - series) - e * 0x1.7f7d1cp-20f));
  return x == 0 ? (floatN)-INFINITY : x < 0 ? (floatN)NAN : x < INFINITY ? value : x;
}

/* A rational function of x^2, fitted for the least greatest relative error. It is within 6 ulp. */
INLINE floatN erf_floatN(floatN x) {
#pragma OPENCL FP_CONTRACT ON
  const floatN z = x * x;
  const floatN high_above = 3.76565428e-3f + z * (2.84883834e-4f + z * 2.05008428e-6f);
  const floatN high_below = 1.49692912e-2f + z * (1.16254506e-3f + z * 3.80917409e-5f);
  const floatN above = 1.12837911f + z * (0.190407306f + z * (5.27488403e-2f + z * high_above));
  const floatN below = 1 + z * (0.502076805f + z * (0.114109464f + z * high_below));
  const floatN value = x * above / below;
  return (x > 3.92f) | (value > 1)     ? (x > 0 ? (floatN)1 : (floatN)-1)
         : (x < -3.92f) | (value < -1) ? (floatN)-1
                                       : value;
}

/* Returns x / (2 pi), less a whole number of turns. 1 / (2 pi) is split into terms of 28 bits, so
   that each product is exact however large x is. */
INLINE doubleN turns_of_floatN(floatN x) {
  const double terms[] = {0x28be60dp-28,  0xb939105p-56,  0x4a7f09dp-84, 0x5f47d4dp-112,
                          0x377036dp-140, 0x8a5664fp-168, 0x10e4107p-196};
  doubleN turns = 0;
  FOR_UNROLLED (int k = 0; k < 7; k++) {
    const doubleN part = CAST_N(doubleN, x) * terms[k];
    turns += part - RINT_N(part);
  }
  return turns;
}

INLINE floatN sine_of_turns_doubleN(doubleN turns) {
  const doubleN rest = turns - RINT_N(turns);
  const doubleN near = rest > 0.25 ? 0.5 - rest : rest < -0.25 ? -0.5 - rest : rest;
  const floatN x = CAST_N(floatN, near * (2 * M_PI)), z = x * x;
  const floatN tail = 1.0f / 362880 + z * (-1.0f / 39916800 + z * (1.0f / 6227020800));
  const floatN value = x + x * z * (-1.0f / 6 + z * (1.0f / 120 + z * (-1.0f / 5040 + z * tail)));
  return value > 1 ? (floatN)1 : value < -1 ? (floatN)-1 : value;
}

INLINE floatN sin_floatN(floatN x) {
  const floatN value = sine_of_turns_doubleN(turns_of_floatN(x));
  return x == 0 ? x : value;
}

INLINE floatN cos_floatN(floatN x) {
  const floatN value = sine_of_turns_doubleN(turns_of_floatN(x) + 0.25);
  return (x < 0x1p-12f) & (x > -0x1p-12f) ? (floatN)1 : value;
}

INLINE floatN cos_of_turns_floatN(floatN turns) {
  return sine_of_turns_doubleN(CAST_N(doubleN, turns) + 0.25);
}

#else

#define exp_floatN exp
#define log_floatN log
#define erf_floatN erf
#define sin_floatN sin
#define cos_floatN cos
#define cos_of_turns_floatN(turns) cospi(2 * (turns))

#endif
