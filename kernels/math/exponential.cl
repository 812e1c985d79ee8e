/* Exponentials, and the hyperbolic functions. */

#include "math/parts.cl"

#if HAS_OWN_MATH

/* Gives exp(r) - 1 for |r| up to 0.353, which is just above half of log 2. */
INLINE realN expm1_near_realN(realN r) {
#pragma OPENCL FP_CONTRACT ON
#if IS_DOUBLE_real
  const real terms[] = {0.5,
                        1.6666666666666672e-1,
                        4.166666666666667e-2,
                        8.3333333333249057e-3,
                        1.388888888888287e-3,
                        1.9841269879033044e-4,
                        2.4801587328555859e-5,
                        2.755725016302918e-6,
                        2.7557269903215793e-7,
                        2.5107353767261877e-8,
                        2.0916212837493853e-9};
#else
  const real terms[] = {0.5f, 1.66665696e-1f, 4.16665454e-2f, 8.36438069e-3f, 1.39276846e-3f};
#endif
  return r * r * polynomial_realN(r, terms, COUNT_OF_TERMS(terms)) + r;
}

/* Writes x as k log 2 + r, and gives r. The first part of log 2 is short, so its product is exact.
 */
INLINE realN reduce_by_log2_realN(realN x, wholeN *k) {
#pragma OPENCL FP_CONTRACT ON
  *k = nearest_integer_realN(x * (real)M_LOG2E);
  const realN whole = of_integer_realN(*k);
  return x - whole * PICK_real(0x1.62e4p-1, 0x1.62e42fefa2p-1) -
         whole * PICK_real(0x1.7f7d1cp-20, 0x1.9ef35793c7673p-41);
}

/* Gives exp(x + low) * 2^shift, where `low` is below the last bit of x. A result of 0 is not
   computed, since arithmetic that underflows is slow. */
INLINE realN shifted_exp_realN(realN x, realN low, int shift) {
  const real most = PICK_real(90, 712), least = PICK_real(-104, -746);
  const wholeN is_beyond = (x > most) | (x < least);
  wholeN k;
  const realN r = reduce_by_log2_realN(is_beyond ? (realN)0 : x, &k) + low;
  const realN value = scaled_realN(1 + expm1_near_realN(r), k + shift);
  return is_beyond ? (x > 0 ? (realN)INFINITY : (realN)0) : value;
}

/* Adding a negative zero changes nothing, so the compiler leaves it out. */
INLINE realN exp_realN(realN x) {
  return shifted_exp_realN(x, -0.0f, 0);
}

INLINE realN expm1_realN(realN x) {
#pragma OPENCL FP_CONTRACT ON
  wholeN k;
  const real most = PICK_real(89, 710);
  const realN near = expm1_near_realN(reduce_by_log2_realN(x > most  ? (realN)most
                                                           : x < -40 ? (realN)-40
                                                                     : x,
                                                           &k));
  /* Half of the result cannot overflow early. */
  const realN power = power_of_two_realN(k - 1);
  return k == 0 ? (x == 0 ? x : near) : 2 * (near * power + (power - 0.5f));
}

/* Gives exp(|x|) / 2. */
INLINE realN half_exp_of_magnitude_realN(realN x) {
  return shifted_exp_realN(magnitude_realN(x), -0.0f, -1);
}

INLINE realN cosh_realN(realN x) {
  const realN rising = half_exp_of_magnitude_realN(x);
  return rising + 0.25f / rising;
}

INLINE realN sinh_realN(realN x) {
  const realN size = magnitude_realN(x), e = expm1_realN(size);
  realN value = 0.5f * (e + e / (e + 1));
  if (ANY_N(size > 80)) value = size > 80 ? half_exp_of_magnitude_realN(x) : value;
  return times_sign_realN(value, x);
}

INLINE realN tanh_realN(realN x) {
  const realN size = magnitude_realN(x), e = expm1_realN(size > 20 ? (realN)40 : 2 * size);
  return times_sign_realN(e / (e + 2), x);
}

#endif
