/* Filters on a CPU. A task is one strip of one row of the result. It reads the source rows into a
   line, in which the channels lie side by side and the borders are already in place. So the loops
   along the line have no tests, and work on whole vectors in cache.

   Expects Filter and what image/borders.cl does; Pixel, Real and Result; PixelVector, RealVector
   and ResultVector, of 16 lanes, and RealQuad, of 4, all of any alignment; to_results(reals);
   X_VARIES, Y_VARIES and CHANNELS; and LINE, the most values in a line. */

#include "image/planes.cl"

/* So many vectors are summed together, so that their additions overlap. */
#define BLOCK_VECTORS (sizeof(Real) == 8 ? 2 : 4)
#define BLOCK (16 * BLOCK_VECTORS)

/* The loops along a line may run this far past its end. */
#define SLACK 128

/* A filter along one axis, for one result. */
typedef struct {
  int first, taps;
  global const Real *weights;
} Taps;

/* Everywhere, a tap whose weight is 0 is left out, since 0 * NaN would let in a NaN. */

INLINE Real sum_column(const Filter *f, Taps down, int column, int channel) {
  if (is_outside(column)) return f->fills[channel];
  Real total = 0;
  for (int t = 0; t < down.taps; t++) {
    const long row = pixel_at(down.first + t, f->height);
    if (down.weights[t] != 0)
      total +=
          down.weights[t] *
          (is_outside(row) ? f->fills[channel]
                           : (Real)f->pixels[(row * f->width + column) * f->channels + channel]);
  }
  return total;
}

/* Sums the columns of `count` pixels that are all within the picture. There must be a block's worth
   of values. The last block overlaps the one before it. */
INLINE void sum_columns(const Filter *f, Taps down, int first, int count, Real *line) {
  const long row_size = (long)f->width * f->channels;
  const int size = count * f->channels;
  for (int next = 0; next < size; next += BLOCK) {
    const int start = LESSER(next, size - BLOCK);
    global const Pixel *source = f->pixels + (long)first * f->channels + start;
    RealVector totals[BLOCK_VECTORS];
    FOR_UNROLLED (int v = 0; v < BLOCK_VECTORS; v++) totals[v] = 0;
    FOR_ROLLED (int t = 0; t < down.taps; t++) {
      const long row = pixel_at(down.first + t, f->height);
      const Real weight = down.weights[t];
      if (weight == 0 || is_outside(row)) continue;
      global const PixelVector *pixels = (global const PixelVector *)(source + row * row_size);
      FOR_UNROLLED (int v = 0; v < BLOCK_VECTORS; v++)
        totals[v] += weight * CAST_16(RealVector, pixels[v]);
    }
    FOR_UNROLLED (int v = 0; v < BLOCK_VECTORS; v++) ((RealVector *)(line + start))[v] = totals[v];
  }
  for (int t = 0; is_outside(OUTSIDE) && t < down.taps; t++)
    if (down.weights[t] != 0 && is_outside(pixel_at(down.first + t, f->height)))
      for (int k = 0; k < size; k += f->channels)
        for (int c = 0; c < f->channels; c++) line[k + c] += down.weights[t] * f->fills[c];
}

/* Fills a line with the vertical filter's results for the pixels from `first` to before `end`. */
INLINE void fill_line(const Filter *f, Taps down, int first, int end, Real *line) {
  const int inner_first = GREATER(first, 0), inner_end = LESSER(end, f->width);
  const bool has_block = (inner_end - inner_first) * f->channels >= BLOCK;
  if (has_block)
    sum_columns(f, down, inner_first, inner_end - inner_first,
                line + (inner_first - first) * f->channels);
  for (int x = first; x < end; x++) {
    if (has_block && x == inner_first) x = inner_end;
    for (int c = 0; c < f->channels && x < end; c++)
      line[(x - first) * f->channels + c] = sum_column(f, down, pixel_at(x, f->width), c);
  }
  for (int k = 0; k < SLACK; k++) line[(end - first) * f->channels + k] = 0;
}

/* Adds the horizontal filter's results to `size` totals, or sets them. The weights are `step`
 * apart. */
INLINE void sum_along(const Real *line, int channels, global const Real *weights, int step,
                      int taps, int size, bool adds, Real *totals) {
  for (int start = 0; start < size; start += BLOCK) {
    RealVector sums[BLOCK_VECTORS];
    FOR_UNROLLED (int v = 0; v < BLOCK_VECTORS; v++)
      sums[v] = adds ? ((RealVector *)(totals + start))[v] : (RealVector)0;
    FOR_ROLLED (int t = 0; t < taps; t++) {
      const Real weight = weights[t * step];
      if (weight == 0) continue;
      FOR_UNROLLED (int v = 0; v < BLOCK_VECTORS; v++)
        sums[v] += weight * ((const RealVector *)(line + start + t * channels))[v];
    }
    FOR_UNROLLED (int v = 0; v < BLOCK_VECTORS; v++) ((RealVector *)(totals + start))[v] = sums[v];
  }
}

/* The same where each result has weights of its own. It takes four channels at a time, and any
   beyond a pixel's own are overwritten by the next pixel. */
INLINE void resample_along(const Filter *f, const Real *line, int channels, int taps, int first,
                           int end, Real *totals) {
  const bool is_finite = (Pixel)0.5f == 0 && !is_outside(OUTSIDE);
  const long origin = f->x_firsts[first];
  FOR_ROLLED (long x = first; x < end; x++, totals += channels) {
    const Real *source = line + (f->x_firsts[x] - origin) * channels;
    global const Real *weights = f->x_weights + x * taps;
    for (int c = 0; c < channels; c += 4) {
      RealQuad sum = 0;
#pragma unroll 4
      for (int t = 0; t < taps; t++)
        if (is_finite || weights[t] != 0)
          sum += weights[t] * *(const RealQuad *)(source + t * channels + c);
      *(RealQuad *)(totals + c) = sum;
    }
  }
}

INLINE void store_line(const Real *totals, int size, global Result *results) {
  int k = 0;
  for (; k + 16 <= size; k += 16)
    *(global ResultVector *)(results + k) = to_results(*(const RealVector *)(totals + k));
  for (; k < size; k++) results[k] = to_result(totals[k]);
}

/* The pixels from `first` to before `end`, in one row of the result. */
typedef struct {
  int plane, row, first, end;
} Strip;

INLINE Strip strip_at(const Filter *f, long task, int width) {
  const int strips = CEIL_DIV(f->columns, width), first = task % strips * width;
  const long row = task / strips;
  const Strip strip = {row / f->rows, row % f->rows, first, LESSER(first + width, f->columns)};
  return strip;
}

#define FOR_EACH_TASK \
  for (long task = get_group_id(0) * batch, \
            end = LESSER(task + batch, depth * rows * CEIL_DIV(columns, strip)); \
       task < end; task++)

INLINE void store_strip(const Filter *f, Strip s, const Real *totals) {
  store_line(totals, (s.end - s.first) * f->channels,
             f->results + ((long)s.row * f->columns + s.first) * f->channels);
}

/* A work-item takes `batch` strips of `strip` pixels, here and below. */
KERNEL lunacl_separable(FILTER_PARAMETERS, long strip, long batch) {
  const Args args = ARGS;
  const Filter whole = FILTER;
  Real line[LINE + SLACK], totals[LINE + SLACK];
  FOR_EACH_TASK {
    const Strip s = strip_at(&whole, task, strip);
    const Filter f = between_planes(whole, s.plane, s.plane);
    const Taps down = {Y_VARIES ? f.y_firsts[s.row] : f.y_first + s.row, f.y_taps,
                       f.y_weights + (Y_VARIES ? (long)s.row * f.y_taps : 0)};
    const int first = X_VARIES ? f.x_firsts[s.first] : f.x_first + s.first;
    fill_line(&f, down, first,
              (X_VARIES ? f.x_firsts[s.end - 1] : f.x_first + s.end - 1) + f.x_taps, line);
    /* Constant counts let the compiler unroll the commonest cases. */
    if (!X_VARIES)
      sum_along(line, f.channels, f.x_weights, 1, f.x_taps, (s.end - s.first) * f.channels, false,
                totals);
    else if (f.x_taps == 1)
      resample_along(&f, line, CHANNELS, 1, s.first, s.end, totals);
    else if (f.x_taps == 2)
      resample_along(&f, line, CHANNELS, 2, s.first, s.end, totals);
    else if (f.x_taps == 4)
      resample_along(&f, line, CHANNELS, 4, s.first, s.end, totals);
    else
      resample_along(&f, line, CHANNELS, f.x_taps, s.first, s.end, totals);
    store_strip(&f, s, totals);
  }
}

/* `x_weights` is the whole matrix, which is read backward. `y_weights` is a single 1. */
KERNEL lunacl_convolve(FILTER_PARAMETERS, long strip, long batch) {
  const Args args = ARGS;
  const Filter whole = FILTER;
  Real line[LINE + SLACK], totals[LINE + SLACK];
  FOR_EACH_TASK {
    const Strip s = strip_at(&whole, task, strip);
    FOR_ROLLED (int p = 0; p < whole.z_taps; p++) {
      const Filter f = convolving_plane(whole, s.plane, p);
      for (int t = 0; t < f.y_taps; t++) {
        const Taps down = {f.y_first + s.row + t, 1, f.y_weights};
        fill_line(&f, down, f.x_first + s.first, f.x_first + s.end - 1 + f.x_taps, line);
        sum_along(line, f.channels, f.x_weights + (long)(f.y_taps - t) * f.x_taps - 1, -1, f.x_taps,
                  (s.end - s.first) * f.channels, p + t > 0, totals);
      }
      if (p == f.z_taps - 1) store_strip(&f, s, totals);
    }
  }
}
