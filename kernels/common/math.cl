/* log, sin and cos for float. CPU drivers call their own versions one element at a time. If
   OWN_MATH is 1, these branch-free versions replace them, so that loops over them vectorise. All
   are within OpenCL's error bounds. */

#include "common/prelude.cl"

#if OWN_MATH && defined cl_khr_fp64

/* Writes x as m * 2^e with m near 1, and sums the series of log m = 2 atanh((m - 1) / (m + 1)). */
INLINE float log_float(float x) {
  const bool is_tiny = x < FLT_MIN;
  const int root_half = 0x3f3504f3, bits = as_int(is_tiny ? x * 0x1p25f : x);
  const int exponent = (int)((uint)bits - root_half) >> 23;
  const float f = as_float((uint)bits - ((uint)exponent << 23)) - 1,
              e = exponent - (is_tiny ? 25 : 0);
  const float s = f / (2 + f), z = s * s;
  const float series = z * (2.0f / 3 + z * (2.0f / 5 + z * (2.0f / 7 + z * (2.0f / 9))));
  const float value = e * 0x1.62e4p-1f + (f - (s * (f - series) - e * 0x1.7f7d1cp-20f));
  return x == 0 ? -INFINITY : x < 0 ? NAN : x < INFINITY ? value : x;
}

/* Returns x / (2 pi), less a whole number of turns. 1 / (2 pi) is split into terms of 28 bits, so
   that each product is exact however large x is. */
INLINE double turns_of(float x) {
  const double terms[] = {0x28be60dp-28,  0xb939105p-56,  0x4a7f09dp-84, 0x5f47d4dp-112,
                          0x377036dp-140, 0x8a5664fp-168, 0x10e4107p-196};
  double turns = 0;
  FOR_UNROLLED (int k = 0; k < 7; k++) {
    const double part = x * terms[k];
    turns += part - __builtin_rint(part);
  }
  return turns;
}

INLINE float sine_of_turns(double turns) {
  const double rest = turns - __builtin_rint(turns);
  const double near = rest > 0.25 ? 0.5 - rest : rest < -0.25 ? -0.5 - rest : rest;
  const float x = near * (2 * M_PI), z = x * x;
  const float tail = 1.0f / 362880 + z * (-1.0f / 39916800 + z * (1.0f / 6227020800));
  const float value = x + x * z * (-1.0f / 6 + z * (1.0f / 120 + z * (-1.0f / 5040 + z * tail)));
  return value > 1 ? 1 : value < -1 ? -1 : value;
}

INLINE float sin_float(float x) {
  const float value = sine_of_turns(turns_of(x));
  return x == 0 ? x : value;
}

INLINE float cos_float(float x) {
  const float value = sine_of_turns(turns_of(x) + 0.25);
  return (x < 0x1p-12f) & (x > -0x1p-12f) ? 1 : value;
}

INLINE float cos_of_turns(float turns) {
  return sine_of_turns(turns + 0.25);
}

#else

#define log_float log
#define sin_float sin
#define cos_float cos
#define cos_of_turns(turns) cospi(2 * (turns))

#endif
