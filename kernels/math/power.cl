/* Powers and roots. A power is exp(y log x), which magnifies the logarithm's error some hundreds of
   times. So that is worked out in two parts, a high and a low, with about twice the digits. */

#include "math/exponential.cl"

#if HAS_OWN_MATH

/* Gives the high part of a + b, and adds what is lost to `low`. b must be the smaller, or a be 0.
 */
INLINE realN add_exactly_realN(realN a, realN b, realN *low) {
  const realN sum = a + b;
  *low += a - sum + b;
  return sum;
}

/* Gives the two parts of log x, for a positive and finite x. The series of 2 atanh s is that of
   math/logarithm.cl, but its first two terms have low parts. */
INLINE realN long_log_realN(realN x, realN *low) {
#if IS_DOUBLE_real
  const real terms[] = {0.4,
                        2.8571428571429366e-1,
                        2.2222222221656232e-1,
                        1.8181818335314403e-1,
                        1.5384594970895458e-1,
                        1.3334804238225345e-1,
                        1.1706248540922381e-1,
                        1.1723051028097796e-1};
#else
  const real terms[] = {4.00000151e-1f, 2.8562238e-1f, 2.30481531e-1f};
#endif
  const realN two_thirds = (real)(2.0 / 3),
              two_thirds_low = PICK_real(-0x1.555556p-26, 0x1.5555555555555p-55);
  realN e;
  const realN f = mantissa_realN(x, (real)M_SQRT1_2, &e) - 1, inverse = 1 / (2 + f);
  const realN s = f * inverse, s_low = fma(-s, f, f - 2 * s) * inverse;
  const realN z = s * s, cube = z * s, cube_low = fma(fma(s, s, -z), s, fma(z, s, -cube));
  const realN second = cube * two_thirds;
  const realN rest = fma(z, polynomial_realN(z, terms, COUNT_OF_TERMS(terms)), two_thirds_low);
  *low = fma(cube, rest, fma(cube_low, two_thirds, fma(cube, two_thirds, -second)));
  *low =
      fma(2 * s_low, 1 + z, fma(e, (realN)PICK_real(0x1.7f7d1cp-20, 0x1.9ef35793c7673p-41), *low));
  const realN first = add_exactly_realN(e * PICK_real(0x1.62e4p-1, 0x1.62e42fefa2p-1), 2 * s, low);
  const realN high = add_exactly_realN(first, second, low), rough_low = *low;
  *low = 0;
  return add_exactly_realN(high, rough_low, low);
}

/* Gives |x| ^ (y + y_low). As for powr, 0 ^ 0, 1 ^ infinity and infinity ^ 0 are NaN. */
INLINE realN power_of_magnitude_realN(realN x, realN y, realN y_low) {
  const realN a = magnitude_realN(x);
  realN low, high = long_log_realN(a, &low);
  high = a == 0 ? (realN)-INFINITY : a < INFINITY ? high : a;
  const realN product = y * high;
  return shifted_exp_realN(product, fma(y_low, high, fma(y, low, fma(y, high, -product))), 0);
}

INLINE realN pow_realN(realN x, realN y) {
  const realN size = power_of_magnitude_realN(x, y, 0), halved = 0.5f * y;
  const realN value = RINT_N(y) != y             ? ((x < 0) & (x > -INFINITY) ? (realN)NAN : size)
                      : RINT_N(halved) != halved ? times_sign_realN(size, x)
                                                 : size;
  return (y == 0) | (x == 1) | ((x == -1) & (magnitude_realN(y) == INFINITY)) ? (realN)1 : value;
}

INLINE realN powr_realN(realN x, realN y) {
  return x < 0 ? (realN)NAN : power_of_magnitude_realN(x, y, 0);
}

/* A float cannot hold every int, so these two split the exponent in double. */

INLINE realN pown_realN(realN x, intN n) {
  const realN high = CAST_N(realN, n);
  const realN size =
      power_of_magnitude_realN(x, high, CAST_N(realN, CAST_N(doubleN, n) - CAST_N(doubleN, high)));
  return high == 0 ? (realN)1 : CAST_N(wholeN, n & 1) != 0 ? times_sign_realN(size, x) : size;
}

INLINE realN rootn_realN(realN x, intN n) {
  const doubleN count = CAST_N(doubleN, n), inverse = 1 / count;
  const realN high = CAST_N(realN, inverse);
  const realN size = power_of_magnitude_realN(
      x, high, CAST_N(realN, fma(-CAST_N(doubleN, high), count, (doubleN)1) * inverse));
  const realN of_even = (x < 0) | (CAST_N(wholeN, n) == 0) ? (realN)NAN : size;
  return CAST_N(wholeN, n & 1) != 0 ? times_sign_realN(size, x) : of_even;
}

/* Writes |x| as m * 8^k. A cubic is within 1% of the root of m, from 0.35 to 2.83. Each of Halley's
   steps then cubes the error, and one of Newton's rounds the result well. */
INLINE realN cbrt_realN(realN x) {
  const real terms[] = {0.506153961f, 0.658896009f, -0.193152845f, 0.0261529742f};
  const realN a = magnitude_realN(x);
  realN e, m = mantissa_realN(a, (real)M_SQRT1_2, &e);
  const wholeN k = nearest_integer_realN(e * (real)(1.0 / 3));
  m *= power_of_two_realN(nearest_integer_realN(e) - k - k - k);
  realN root = polynomial_realN(m, terms, COUNT_OF_TERMS(terms));
  FOR_UNROLLED (int step = 0; step < 1 + IS_DOUBLE_real; step++) {
    const realN cube = root * root * root;
    root *= (cube + m + m) / (cube + cube + m);
  }
  const realN square = root * root,
              excess = fma(fma(root, root, -square), root, fma(square, root, -m));
  root -= excess / (3 * square);
  return (a > 0) & (a < INFINITY) ? times_sign_realN(root * power_of_two_realN(k), x) : x;
}

INLINE realN hypot_realN(realN x, realN y) {
  const realN a = magnitude_realN(x), b = magnitude_realN(y), larger = a > b ? a : b;
  const real large = PICK_real(0x1p50, 0x1p500), up = PICK_real(0x1p90, 0x1p600);
  const realN scale = larger > large ? (realN)(1 / up) : larger < 1 / large ? (realN)up : (realN)1;
  const realN back = larger > large ? (realN)up : larger < 1 / large ? (realN)(1 / up) : (realN)1;
  const realN u = a * scale, v = b * scale;
  return (a == INFINITY) | (b == INFINITY) ? (realN)INFINITY : sqrt(fma(u, u, v * v)) * back;
}

#define POW_realN pow_realN

#elif PTX && !IS_DOUBLE_real

/* NVIDIA's pow cannot keep up with memory. A small exponent magnifies the logarithm's error so
   little that one part is enough, and the hardware has powers of two. Whole exponents stay with the
   driver, which gives more of their results exactly. */
INLINE realN pow_realN(realN x, realN y) {
#pragma OPENCL FP_CONTRACT ON
  if (!(x >= 0x1p-30f && x <= 0x1p30f && fabs(y) < 4 && rint(y) != y)) return pow(x, y);
  const int k = as_int(x) - as_int(M_SQRT1_2_F) >> 23;
  const float f = as_float(as_uint(x) - ((uint)k << 23)) - 1, e = k;
  const float s = native_divide(f, 2 + f), z = s * s;
  const float logarithm =
      f + s * (z * (6.6666685e-1f + z * (3.99887806e-1f + z * 2.95799494e-1f)) - f);
  const float shifted = y * e + SHIFTER_float, whole = shifted - SHIFTER_float;
  const float rest = fma(y * M_LOG2E_F, logarithm, fma(y, e, -whole));
  return native_exp2(rest) * as_float(as_uint(shifted) + 127 << 23);
}

#define POW_realN pow_realN

#else

#define POW_realN pow

#endif
