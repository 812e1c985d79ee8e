/* One pass of a separable filter, over an array seen as [outer][size][inner]. Each call computes
   LANES neighbours along the inner axis, such as the channels of a pixel.
   Expects Pixel, Result, Real, to_result, LANES and a BORDER_ macro. */

#include "image/borders.cl"

/* `line` and `result` point at the first of the LANES neighbours. `fills` has one value for each
   channel. */
INLINE void filter_line(global const Pixel *line, int size, long inner, int first,
                        global const Real *weights, int taps, global const Real *fills, int channel,
                        int channels, global Result *result) {
  Real totals[LANES];
  FOR_UNROLLED (int l = 0; l < LANES; l++) totals[l] = 0;
  for (int t = 0; t < taps; t++) {
    const int pixel = pixel_at(first + t, size);
    const Real weight = weights[t];
    if (weight == 0) continue; /* 0 * NaN would let in a NaN from outside the filter. */
    if (is_outside(pixel)) {
      FOR_UNROLLED (int l = 0; l < LANES; l++)
        totals[l] += weight * fills[(channel + l) % channels];
    } else {
      global const Pixel *source = line + pixel * inner;
      FOR_UNROLLED (int l = 0; l < LANES; l++) totals[l] += weight * source[l];
    }
  }
  FOR_UNROLLED (int l = 0; l < LANES; l++) result[l] = to_result(totals[l]);
}
