/* The weights that make one pixel of a resized axis. Pixel centres are aligned, and worked out in
   integers, so they are exact at any size. */

#include "image/filters.cl"

/* Fills `taps` weights that add up to 1, and gives the first source pixel. `widening` stretches
   the filter. */
INLINE int resize_weights(long pixel, long from, long to, Real widening, int taps,
                          global Real *weights) {
#if defined METHOD_NEAREST
  weights[0] = 1;
  return (2 * pixel + 1) * from / (2 * to);
#else
  /* One pixel more than the centre, so that it is never negative. */
  const long centre = (2 * pixel + 1) * from + to;
  Real total = 0;
  for (int t = 0; t < taps; t++) {
    /* The distance in steps of 1 / (2 to), which tells exactly where a weight is 0. A weight that
       rounding left just above 0 would let a NaN in from beyond the filter. */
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
