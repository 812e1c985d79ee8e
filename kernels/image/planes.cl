/* A volume is filtered a plane at a time. Expects Filter and what image/borders.cl does. */

#include "image/borders.cl"

/* Gives the filter that reads one plane, through the border, for the results of another. A plane
   that is all fill has no rows, so every pixel of it is outside. */
INLINE Filter between_planes(Filter f, int source, int result) {
  const int plane = pixel_at(source, f.depth);
  f.results += (long)result * f.rows * f.columns * f.channels;
  if (is_outside(plane))
    f.height = 0;
  else
    f.pixels += (long)plane * f.height * f.width * f.channels;
  return f;
}

/* Gives the filter of a convolution's plane number `tap`. The weights are read backward. */
INLINE Filter convolving_plane(Filter f, int result, int tap) {
  f.x_weights += (long)tap * f.y_taps * f.x_taps;
  return between_planes(f, result + f.z_taps / 2 - tap, result);
}
