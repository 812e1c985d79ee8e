/* The interpolation filters, which give a pixel's weight from its distance to the sample.
   Expects Real, and one METHOD_ macro. */

#include "common/prelude.cl"

#if defined METHOD_SPLINE || defined METHOD_CARDINAL
INLINE Real b_spline(Real distance) {
  const Real d = fabs(distance), rest = 2 - d;
  return d < 1 ? (4 + d * d * (3 * d - 6)) / 6 : d < 2 ? rest * rest * rest / 6 : 0;
}
#endif

INLINE Real weight_at(Real distance) {
#if defined METHOD_LINEAR
  const Real weight = 1 - fabs(distance);
  return weight < 0 ? 0 : weight;
#elif defined METHOD_CUBIC /* Catmull-Rom */
  const Real d = fabs(distance);
  return d < 1 ? (d * d * (3 * d - 5) + 2) / 2 : d < 2 ? (d * (d * (5 - d) - 8) + 4) / 2 : 0;
#elif defined METHOD_LANCZOS
  const Real d = fabs(distance), pi_squared = (Real)9.869604401089358;
  const bool is_zero = (d == 1) | (d == 2) | !(d < 3); /* See QUIRK_INEXACT_SINPI. */
  return d < (Real)1e-6 ? 1 : is_zero ? 0 : 3 * sinpi(d) * sinpi(d / 3) / (pi_squared * d * d);
#elif defined METHOD_SPLINE   /* The pixels are already B-spline coefficients. */
  return b_spline(distance);
#elif defined METHOD_CARDINAL /* This combines the B-spline and its prefilter, unnormalised. */
  const Real pole = sqrt((Real)3) - 2;
  Real weight = 0;
  for (int k = (int)floor(distance) - 1, end = k + 4; k < end; k++)
    weight += pown(pole, k < 0 ? -k : k) * b_spline(distance - k);
  return weight;
#else
  return 1;
#endif
}
