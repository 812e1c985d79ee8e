/* Signs, exponents and polynomials, and the functions that only look at a number's bits. */

#include "math/formats.cl"

#if HAS_OWN_MATH

INLINE realN magnitude_realN(realN x) {
  return as_realN(as_bitsN(x) << 1 >> 1);
}

/* Negates `value` where `sign` has its sign bit set. */
INLINE realN times_sign_realN(realN value, realN sign) {
  return as_realN(as_bitsN(value) ^ as_bitsN(sign) ^ as_bitsN(magnitude_realN(sign)));
}

/* These convert small integers. AVX2 has no instruction that does so for 64 bits. */

INLINE wholeN nearest_integer_realN(realN x) {
  return as_wholeN(as_bitsN(x + SHIFTER_real) - as_bitsN((realN)SHIFTER_real));
}

INLINE realN of_integer_realN(wholeN k) {
  return as_realN(as_bitsN((realN)SHIFTER_real) + as_bitsN(k)) - SHIFTER_real;
}

INLINE realN power_of_two_realN(wholeN k) {
  return as_realN(as_bitsN(k) + BIAS_real << FRACTION_BITS_real);
}

/* Applies 2^k in halves, so that k may be beyond the range of exponents, and a subnormal result is
   rounded only once. */
INLINE realN scaled_realN(realN x, wholeN k) {
  return x * power_of_two_realN(k >> 1) * power_of_two_realN(k - (k >> 1));
}

/* Writes a positive, finite x as m * 2^exponent, with m from `least` to just below twice that. */
INLINE realN mantissa_realN(realN x, real least, realN *exponent) {
  const bitsN bits = as_bitsN(x < LEAST_NORMAL_real ? x * 0x1p60f : x);
  const wholeN k = as_wholeN(bits - as_bitsN((realN)least)) >> FRACTION_BITS_real;
  *exponent = of_integer_realN(k) - (x < LEAST_NORMAL_real ? (realN)60 : (realN)0);
  return as_realN(bits - (as_bitsN(k) << FRACTION_BITS_real));
}

/* The constant term comes first. */
INLINE realN polynomial_realN(realN x, const real *terms, int count) {
#pragma OPENCL FP_CONTRACT ON
  realN total = terms[count - 1];
  FOR_UNROLLED (int k = count - 2; k >= 0; k--) total = total * x + terms[k];
  return total;
}

INLINE realN logb_realN(realN x) {
  const realN size = magnitude_realN(x);
  realN exponent;
  mantissa_realN(size, 1, &exponent);
  return size == 0 ? (realN)-INFINITY : size < INFINITY ? exponent : size;
}

INLINE intN ilogb_realN(realN x) {
  const floatN exponent = CAST_N(floatN, logb_realN(x));
  const intN of_other = exponent > 0   ? (intN)INT_MAX
                        : exponent < 0 ? (intN)FP_ILOGB0
                                       : (intN)FP_ILOGBNAN;
  const intN is_plain = (exponent > -INFINITY) & (exponent < INFINITY);
  return is_plain ? CAST_N(intN, is_plain ? exponent : (floatN)0) : of_other;
}

INLINE realN ldexp_realN(realN x, intN n) {
  const realN size = magnitude_realN(x), most = 2 * BIAS_real - 4;
  realN exponent;
  const realN m = mantissa_realN(size, 1, &exponent), sum = exponent + CAST_N(realN, n);
  const realN value = scaled_realN(m, nearest_integer_realN(sum > most    ? most
                                                            : sum < -most ? -most
                                                                          : sum));
  return (size > 0) & (size < INFINITY) ? times_sign_realN(value, x) : x;
}

INLINE realN nextafter_realN(realN x, realN y) {
  const realN larger = as_realN(as_bitsN(x) + 1), smaller = as_realN(as_bitsN(x) - 1);
  const realN least = times_sign_realN(as_realN((bitsN)1), y);
  const realN next = x == 0 ? least : (x < y) == (x > 0) ? larger : smaller;
  return (x != x) | (y != y) ? x + y : x == y ? y : next;
}

INLINE realN maxmag_realN(realN x, realN y) {
  const realN a = magnitude_realN(x), b = magnitude_realN(y);
  return (a > b) | (y != y) | ((a == b) & (x > y)) ? x : y;
}

INLINE realN minmag_realN(realN x, realN y) {
  const realN a = magnitude_realN(x), b = magnitude_realN(y);
  return (a < b) | (y != y) | ((a == b) & (x < y)) ? x : y;
}

/* A quotient that fits the mantissa is right, or one too large, and leaves an exact remainder. */
INLINE realN short_fmod_realN(realN a, realN b, realN quotient) {
  const realN rest = fma(-RINT_N(quotient), b, a);
  return rest < 0 ? rest + b : rest;
}

/* This is long division: each step divides by b times a power of two that leaves a short quotient.
   The driver's fmod is no way out. See QUIRK_HANGS_IN_VECTOR_FMOD. */
INLINE realN long_fmod_realN(realN a, realN b) {
  const wholeN is_plain = (a < INFINITY) & (b > 0) & (b < INFINITY);
  const realN unit = is_plain ? b : (realN)1;
  realN rest = is_plain ? a : (realN)0;
  while (ANY_N(rest >= unit)) {
    const realN excess = logb_realN(rest) - logb_realN(unit) - (FRACTION_BITS_real - 3);
    const realN divisor = ldexp_realN(unit, CAST_N(intN, excess > 0 ? excess : (realN)0));
    rest = short_fmod_realN(rest, divisor, rest / divisor);
  }
  return is_plain ? rest : (a < INFINITY) & (b == INFINITY) ? a : (realN)NAN;
}

INLINE realN fmod_realN(realN x, realN y) {
  const realN a = magnitude_realN(x), b = magnitude_realN(y), quotient = a / b;
  const bool is_long = ANY_N(!((quotient < SHIFTER_real / 4) & (b < INFINITY)));
  return times_sign_realN(is_long ? long_fmod_realN(a, b) : short_fmod_realN(a, b, quotient), x);
}

INLINE realN remainder_realN(realN x, realN y) {
  const realN b = magnitude_realN(y), rest = fmod_realN(magnitude_realN(x), 2 * b);
  const realN once = rest - b;
  const realN near = 2 * rest > b ? (2 * once >= b ? once - b : once) : rest;
  return times_sign_realN(near, x);
}

#endif
