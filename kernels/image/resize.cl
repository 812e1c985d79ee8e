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
  const Real fraction = (Real)(centre % (2 * to)) / (2 * to);
  Real total = 0;
  for (int t = 0; t < taps; t++) {
    const Real distance = (t + 1 - taps / 2) - fraction;
#if defined METHOD_AREA
    const Real reach = (Real)from / (2 * to);
    weights[t] = fdim(fmin(distance + 0.5f, reach), fmax(distance - 0.5f, -reach));
#else
    weights[t] = weight_at(distance / widening);
#endif
    total += weights[t];
  }
  for (int t = 0; t < taps; t++) weights[t] /= total;
  return centre / (2 * to) - taps / 2;
#endif
}
