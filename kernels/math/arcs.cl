/* The inverse trigonometric functions. */

#include "math/parts.cl"

#if HAS_OWN_MATH

/* Gives `eighths` of a turn plus a small angle. */
INLINE realN add_eighths_realN(realN eighths, realN angle) {
#pragma OPENCL FP_CONTRACT ON
  return eighths * (real)M_PI_4 +
         (eighths * PICK_real(-0x1.777a5cp-26, 0x1.1a62633145c07p-55) + angle);
}

/* The point is mirrored into the first eighth of a turn, and its angle is then taken from the
   nearer end of that. So the polynomial is for tangents up to 0.416. */
INLINE realN atan2_realN(realN y, realN x) {
#pragma OPENCL FP_CONTRACT ON
#if IS_DOUBLE_real
  const real terms[] = {-3.333333333333333e-1,  1.999999999999509e-1,   -1.4285714284577217e-1,
                        1.1111111008107874e-1,  -9.0909042891285163e-2, 7.692176510795928e-2,
                        -6.6644178241869551e-2, 5.8573396761385247e-2,  -5.0812361646425424e-2,
                        3.911053674347613e-2,   -1.9029290809743136e-2};
#else
  const real terms[] = {-3.33333317e-1f, 1.99995234e-1f, -1.42633666e-1f, 1.0737397e-1f,
                        -6.43103871e-2f};
#endif
  const realN a = magnitude_realN(y), b = magnitude_realN(x);
  /* Scaling keeps the sum from overflowing, and the test from rounding subnormal numbers. */
  const realN larger = a > b ? a : b;
  const realN scale = larger > 0x1p100f    ? (realN)0.5f
                      : larger < 0x1p-100f ? (realN)0x1p60f
                                           : (realN)1;
  const realN low = (a > b ? b : a) * scale, high = larger * scale;
  const wholeN is_steep = (low >= high * 0.41421356f) & (high > 0);
  const realN ratio = (is_steep ? low - high : low) / (is_steep ? low + high : high);
  const realN t = a == b ? (realN)0 : ratio, z = t * t;
  realN angle = t * z * polynomial_realN(z, terms, COUNT_OF_TERMS(terms)) + t;
  realN eighths = is_steep ? (realN)1 : (realN)0;
  eighths = a > b ? 2 - eighths : eighths;
  eighths = as_wholeN(x) < 0 ? 4 - eighths : eighths;
  angle = times_sign_realN(a > b ? -angle : angle, x);
  return times_sign_realN(add_eighths_realN(eighths, angle), y);
}

INLINE realN atan_realN(realN x) {
  return atan2_realN(x, 1);
}

/* Gives asin |x| up to a half, and beyond that acos |x|, which is 2 asin sqrt((1 - |x|) / 2). */
INLINE realN lesser_arc_realN(realN x) {
#pragma OPENCL FP_CONTRACT ON
#if IS_DOUBLE_real
  const real terms[] = {1.6666666666666668e-1, 7.4999999999984329e-2, 4.464285714635543e-2,
                        3.0381944138531247e-2, 2.2372172942149888e-2, 1.7352392720869973e-2,
                        1.3971212973552933e-2, 1.1479177415184906e-2, 1.0322814350185779e-2,
                        5.4575067186403583e-3, 1.7400879442694022e-2, -1.4851887071247203e-2,
                        2.8757851367421565e-2};
#else
  const real terms[] = {1.66666663e-1f, 7.50009454e-2f, 4.45994015e-2f,
                        3.11006627e-2f, 1.71492384e-2f, 3.36908472e-2f};
#endif
  const realN a = magnitude_realN(x), z = a > 0.5f ? 0.5f - 0.5f * a : a * a;
  const realN s = a > 0.5f ? 2 * sqrt(z) : a;
  return s * z * polynomial_realN(z, terms, COUNT_OF_TERMS(terms)) + s;
}

INLINE realN asin_realN(realN x) {
  const realN arc = lesser_arc_realN(x);
  return times_sign_realN(magnitude_realN(x) > 0.5f ? add_eighths_realN(2, -arc) : arc, x);
}

INLINE realN acos_realN(realN x) {
  const realN arc = times_sign_realN(lesser_arc_realN(x), x);
  const realN eighths = x > 0.5f ? (realN)0 : x < -0.5f ? (realN)4 : (realN)2;
  return add_eighths_realN(eighths, magnitude_realN(x) > 0.5f ? arc : -arc);
}

/* Dividing by pi, unlike multiplying by its inverse, makes exact quarters of the special angles. */

INLINE realN asinpi_realN(realN x) {
  return asin_realN(x) / (real)M_PI;
}

INLINE realN acospi_realN(realN x) {
  return acos_realN(x) / (real)M_PI;
}

INLINE realN atanpi_realN(realN x) {
  return atan_realN(x) / (real)M_PI;
}

INLINE realN atan2pi_realN(realN y, realN x) {
  return atan2_realN(y, x) / (real)M_PI;
}

#endif
