/* Interpolates between pixels, for every method and border mode, in two or three dimensions.
   Expects Pixel, Result, to_result, Real, Coordinate, Offset, NO_VALUE, TAPS, IS_VOLUME, a METHOD_
   and a BORDER_ macro, and CHANNELS, the number of channels that one call computes. */

#include "image/borders.cl"
#include "image/filters.cl"

#define FARTHEST (1 << 30)

/* A coordinate is split into a pixel and a fraction, so that the fraction keeps its precision far
   from the origin. */
typedef struct {
  int cell;
  Coordinate fraction;
  bool is_lost; /* Whether the coordinate was NaN. */
} Position;

INLINE Position position_of(Coordinate x, int origin, int size) {
  if (!(fabs(x) < FARTHEST)) {
    const long period = period_of(size);
    x = period ? fmod(x, (Coordinate)period) : x > 0 ? FARTHEST : x < 0 ? -FARTHEST : x;
  }
  const Coordinate cell = floor(x);
  const Position position = {fabs(cell) <= FARTHEST ? (int)cell - origin : -FARTHEST, x - cell,
                             cell != cell};
  return position;
}

/* `x` is in fixed point, with 32 fractional bits. */
INLINE Position position_of_fixed(long x) {
  const Position position = {x >> 32, (Coordinate)(uint)x * 0x1p-32f, false};
  return position;
}

typedef struct {
  int pixel[TAPS];
  Real weight[TAPS];
} Taps;

INLINE Taps taps_at(Position position, int size) {
  Taps taps;
#if TAPS == 1
  taps.pixel[0] = pixel_at(position.cell + (position.fraction >= 0.5f), size);
  taps.weight[0] = 1;
#else
  Real total = 0;
  FOR_UNROLLED (int t = 0; t < TAPS; t++) {
    const int step = t + 1 - TAPS / 2;
    taps.pixel[t] = pixel_at(position.cell + step, size);
    total += taps.weight[t] = TAPS == 2
                                  ? (t ? (Real)position.fraction : 1 - (Real)position.fraction)
                                  : weight_at((Real)position.fraction - step);
  }
#if defined METHOD_LANCZOS /* The other methods' weights already add up to 1. */
  FOR_UNROLLED (int t = 0; t < TAPS; t++) taps.weight[t] /= total;
#endif
#endif
  return taps;
}

typedef struct {
  global const Pixel *pixels; /* This points at the first channel to be sampled. */
  int width, height, depth, channels;
  Real fill[4];
} Volume;

/* A weight of 0 must give 0 even for NaN and infinity. Integer pixels need no such test. */
INLINE Real weigh(Real weight, Real value) {
  const bool is_finite = (Pixel)0.5f == 0 && !is_outside(OUTSIDE);
  return is_finite || TAPS == 1 || weight != 0 ? weight * value : 0;
}

INLINE void sample_at(Volume v, Position x, Position y, Position z, Real *values) {
  const Taps across = taps_at(x, v.width), down = taps_at(y, v.height), deep = taps_at(z, v.depth);
  FOR_UNROLLED (int c = 0; c < CHANNELS; c++) values[c] = 0;
  for (int k = 0; k < (IS_VOLUME ? TAPS : 1); k++) {
    FOR_UNROLLED (int j = 0; j < TAPS; j++) {
      const int slice = IS_VOLUME ? deep.pixel[k] : 0;
      const Offset row = ((Offset)slice * v.height + down.pixel[j]) * v.width;
      const Real weight = IS_VOLUME ? deep.weight[k] * down.weight[j] : down.weight[j];
      FOR_UNROLLED (int c = 0; c < CHANNELS; c++) {
        Real along = 0;
        FOR_UNROLLED (int t = 0; t < TAPS; t++) {
          const bool is_filled =
              is_outside(slice) | is_outside(down.pixel[j]) | is_outside(across.pixel[t]);
          along += weigh(across.weight[t],
                         is_filled ? v.fill[c]
                                   : (Real)v.pixels[(row + across.pixel[t]) * v.channels + c]);
        }
        values[c] += weigh(weight, along);
      }
    }
  }
  /* A NaN coordinate gives the fill value if the border has one, and otherwise NO_VALUE. */
  if (x.is_lost | y.is_lost | z.is_lost)
    FOR_UNROLLED (int c = 0; c < CHANNELS; c++)
      values[c] = is_outside(OUTSIDE) ? v.fill[c] : NO_VALUE;
}

INLINE void write_sample(Volume v, Position x, Position y, Position z, global Result *result) {
  Real values[CHANNELS];
  sample_at(v, x, y, z, values);
  FOR_UNROLLED (int c = 0; c < CHANNELS; c++) result[c] = to_result(values[c]);
}
