/* Logarithms, and the inverse hyperbolic functions. */

#include "math/parts.cl"

#if HAS_OWN_MATH

/* Gives log(1 + f) - f, where 1 + f is within a factor of root 2 of 1. With s = f / (2 + f), the
   logarithm is 2 atanh s. */
INLINE realN log_less_first_term_realN(realN f) {
#pragma OPENCL FP_CONTRACT ON
#if IS_DOUBLE_real
  const real terms[] = {6.6666666666666697e-1, 3.9999999999899504e-1, 2.8571428625975485e-1,
                        2.222221113479508e-1,  1.8182889125261722e-1, 1.5331721600556041e-1,
                        1.4616449685043406e-1};
#else
  const real terms[] = {6.6666685e-1f, 3.99887806e-1f, 2.95799494e-1f};
#endif
  const realN s = f / (2 + f), z = s * s;
  return s * (z * polynomial_realN(z, terms, COUNT_OF_TERMS(terms)) - f);
}

/* Gives `value`, unless x is one of a logarithm's special arguments. */
INLINE realN or_special_log_realN(realN value, realN x) {
  return (x > 0) & (x < INFINITY) ? value : x == 0 ? (realN)-INFINITY : x < 0 ? (realN)NAN : x;
}

/* Gives log(x) + low, where `low` is tiny. */
INLINE realN log_plus_realN(realN x, realN low) {
#pragma OPENCL FP_CONTRACT ON
  realN e;
  const realN f = mantissa_realN(x, (real)M_SQRT1_2, &e) - 1;
  const realN small =
      e * PICK_real(0x1.7f7d1cp-20, 0x1.9ef35793c7673p-41) + log_less_first_term_realN(f) + low;
  return or_special_log_realN(e * PICK_real(0x1.62e4p-1, 0x1.62e42fefa2p-1) + (f + small), x);
}

INLINE realN log_realN(realN x) {
  return log_plus_realN(x, -0.0f);
}

INLINE realN log1p_realN(realN x) {
  const realN sum = 1 + x;
  return sum == 1 ? x : log_plus_realN(sum, (x - (sum - 1)) / sum);
}

INLINE realN log2_realN(realN x) {
#pragma OPENCL FP_CONTRACT ON
  realN e;
  const realN f = mantissa_realN(x, (real)M_SQRT1_2, &e) - 1;
  return or_special_log_realN((f + log_less_first_term_realN(f)) * (real)M_LOG2E + e, x);
}

/* The sum is rounded only at the end, so that a power of ten gives a whole number. */
INLINE realN log10_realN(realN x) {
#pragma OPENCL FP_CONTRACT ON
  realN e;
  const realN f = mantissa_realN(x, (real)M_SQRT1_2, &e) - 1;
  const realN small = e * PICK_real(0x1.3509f8p-18, 0x1.9fef311f12b36p-42) +
                      log_less_first_term_realN(f) * (real)M_LOG10E;
  return or_special_log_realN(
      e * PICK_real(0x1.344p-2, 0x1.34413509f6p-2) + (f * (real)M_LOG10E + small), x);
}

/* Beyond 2^30, both of these are log(2x). */

INLINE realN asinh_realN(realN x) {
  const realN a = magnitude_realN(x), z = a * a;
  const realN value = log1p_realN(a > 0x1p30f ? a - 1 : a + z / (1 + sqrt(1 + z)));
  return times_sign_realN(a > 0x1p30f ? value + (real)M_LN2 : value, x);
}

INLINE realN acosh_realN(realN x) {
  const realN t = x - 1, value = log1p_realN(x > 0x1p30f ? t : t + sqrt(t * (t + 2)));
  return x > 0x1p30f ? value + (real)M_LN2 : x < 1 ? (realN)NAN : value;
}

INLINE realN atanh_realN(realN x) {
  const realN a = magnitude_realN(x);
  const realN value = 0.5f * log1p_realN(2 * a / (1 - a));
  return times_sign_realN(a > 1 ? (realN)NAN : value, x);
}

#endif
