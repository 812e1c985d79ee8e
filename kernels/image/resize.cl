/* Computes the filter weights for one pixel of a resized axis. Pixel centres are aligned, and are
   computed in integers, so they are exact at any size. Expects Real, and one METHOD_ macro. */

#include "image/filters.cl"

/* Writes `taps` weights that add up to 1, and returns the first source pixel. The axis goes from
   `from` pixels to `to`. If `widening` is above 1, the filter is widened by from / to. */
INLINE int resize_weights(long pixel, long from, long to, Real widening, int taps,
                          global Real *weights) {
#if defined METHOD_NEAREST
  weights[0] = 1;
  return (2 * pixel + 1) * from / (2 * to);
#else
  /* The centre is in units of 1 / (2 * to), and one pixel is added so that it is never negative. */
  const long centre = (2 * pixel + 1) * from + to;
  Real total = 0;
  for (int t = 0; t < taps; t++) {
    /* An integer distance shows exactly where a weight is 0. A weight that rounding left just
       above 0 would let in a NaN from outside the filter. */
    const long steps = (t + 1 - taps / 2) * 2 * to - centre % (2 * to);
#if defined METHOD_AREA
    const long overlap = LESSER(steps + to, from) - GREATER(steps - to, -from);
    weights[t] = (Real)GREATER(overlap, 0) / (2 * to);
#else
    const long unit = 2 * (widening > 1 ? from : to);
    weights[t] = steps != 0 && steps % unit == 0 ? 0 : weight_at((Real)steps / unit);
#endif
    total += weights[t];
  }
  for (int t = 0; t < taps; t++) weights[t] /= total;
  return centre / (2 * to) - taps / 2;
#endif
}
