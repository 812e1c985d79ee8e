/* Warps on a CPU, sixteen neighbours in a row of the result at a time. Only those that are
   near a border are sampled one by one.

   Expects what image/sample.cl does, for pixels of up to 4 bytes whose channels are all sampled at
   once, and the vector types that image/rows.cl does. */

#include "image/sample.cl"

/* The taps of one source row are fetched as 32-bit words, whatever the type of a pixel. */
#define WORDS CEIL_DIV(TAPS *CHANNELS *(int)sizeof(Pixel), 4)
typedef uint Word __attribute__((aligned(1)));
typedef ulong WordPair __attribute__((aligned(1)));

/* The last word may reach this many pixels past the last tap. */
#define OVERREACH 3

/* The fractions count units of 2^-32. */
typedef struct {
  int16 cells;
  uint16 fractions;
} Positions;

/* A coordinate in fixed point, which moves by `step` from each lane to the next. */
typedef struct {
  long first, step;
  int16 cell_steps;
  uint16 fraction_steps;
} Ramp;

INLINE Ramp ramp_of(long step) {
  const long16 steps = LANE_NUMBERS(long) * step;
  const Ramp ramp = {0, step, CAST_16(int16, steps >> 32), CAST_16(uint16, steps)};
  return ramp;
}

INLINE Positions positions_on(Ramp ramp) {
  const uint16 fractions = (uint)ramp.first + ramp.fraction_steps;
  const Positions positions = {
      (int)(ramp.first >> 32) + ramp.cell_steps - (fractions < ramp.fraction_steps), fractions};
  return positions;
}

INLINE bool stays_inside(Ramp ramp, int size) {
  const long a = ramp.first >> 32, b = ramp.first + 15 * ramp.step >> 32;
  return (LESSER(a, b) >= TAPS / 2) & (GREATER(a, b) < size - TAPS / 2 - 1);
}

#if defined METHOD_LANCZOS
/* The factor sin(pi d) has the same size for all six taps, so normalising takes it out. The other
   sine is that of one angle, turned by sixths of a turn. */
INLINE void lanczos_weights(float16 fraction, float16 *weights) {
  const float16 angle = fraction * (M_PI_F / 3), z = angle * angle;
  const float16 sine =
      angle * (1 - z * (1.0f / 6 - z * (1.0f / 120 - z * (1.0f / 5040 - z * (1.0f / 362880)))));
  const float16 cosine = sqrt(1 - sine * sine), half_sine = 0.5f * sine, rest = 0.8660254f * cosine;
  const float16 sines[3] = {rest - half_sine, -rest - half_sine, sine};
  float16 total = 0;
  FOR_UNROLLED (int t = 0; t < 6; t++) {
    const float16 distance = fraction + (float)(2 - t);
    total += weights[t] = sines[t % 3] / (distance * distance);
  }
  const int16 is_near = (fraction < 1e-6f) | (fraction > 1 - 1e-6f);
  FOR_UNROLLED (int t = 0; t < 6; t++)
    weights[t] = is_near ? (fabs(fraction + (float)(2 - t)) < 0.5f ? (float16)1 : (float16)0)
                         : weights[t] / total;
}
#endif

/* Gives the pixel of each lane's first tap, and sets the weights. */
INLINE int16 vector_taps(Positions positions, RealVector *weights) {
  const uint16 bits = positions.fractions;
  const int16 cell = positions.cells;
#if TAPS == 1
  weights[0] = 1;
  return cell + as_int16(bits >> 31);
#else
  const float16 fraction = CAST_16(float16, as_int16(bits >> 8)) * 0x1p-24f;
#if TAPS == 2
  weights[0] = 1 - fraction;
  weights[1] = fraction;
#elif defined METHOD_LANCZOS
  lanczos_weights(fraction, weights);
#else
  LANES_OF(float) lanes[TAPS];
  for (int l = 0; l < 16; l++) {
    const Position position = {TAPS, fraction[l], false};
    const Taps taps = taps_at(position, 4 * TAPS);
    FOR_UNROLLED (int t = 0; t < TAPS; t++) lanes[t].each[l] = taps.weight[t];
  }
  FOR_UNROLLED (int t = 0; t < TAPS; t++) weights[t] = lanes[t].all;
#endif
  return cell + (1 - TAPS / 2);
#endif
}

/* Takes the value number `place` out of the words. */
INLINE RealVector value_in_words(const uint16 *words, int place) {
  const int byte = place * sizeof(Pixel);
  const union {
    uint16 bits;
    PixelVector pixels;
  } word = {words[byte / 4]};
  return CAST_16(RealVector, sizeof(Pixel) == 4 ? word.pixels
                                                : CAST_16(PixelVector, word.bits >> byte % 4 * 8));
}

/* As `weigh` of image/sample.cl. */
INLINE RealVector weigh_vector(RealVector weights, RealVector values) {
  return (Pixel)0.5f == 0 || TAPS == 1 ? weights * values
         : weights != (Real)0          ? weights * values
                                       : (RealVector)0;
}

INLINE void write_vector(Volume v, Positions x, Positions y, global Result *result) {
  RealVector across[TAPS], down[TAPS], values[CHANNELS];
  /* Loading each lane from memory is faster than taking it out of its register. */
  volatile LANES_OF(int) offsets;
  offsets.all = (vector_taps(y, down) * v.width + vector_taps(x, across)) * CHANNELS;
  FOR_UNROLLED (int j = 0; j < TAPS; j++) {
    global const Pixel *row = v.pixels + j * v.width * CHANNELS;
    uint16 words[WORDS + 1];
    FOR_UNROLLED (int w = 0; w < WORDS; w += 2) {
      ulong16 pairs;
      FOR_UNROLLED (int l = 0; l < 16; l++) {
        global const Word *source = (global const Word *)(row + offsets.each[l]) + w;
        if (w + 1 < WORDS)
          pairs[l] = *(global const WordPair *)source;
        else
          words[w][l] = *source;
      }
      if (w + 1 < WORDS) {
        words[w] = (uint16)(as_uint16(pairs.lo).even, as_uint16(pairs.hi).even);
        words[w + 1] = (uint16)(as_uint16(pairs.lo).odd, as_uint16(pairs.hi).odd);
      }
    }
    FOR_UNROLLED (int c = 0; c < CHANNELS; c++) {
      RealVector along = weigh_vector(across[0], value_in_words(words, c));
      FOR_UNROLLED (int t = 1; t < TAPS; t++)
        along += weigh_vector(across[t], value_in_words(words, t * CHANNELS + c));
      values[c] = j == 0 ? weigh_vector(down[j], along) : values[c] + weigh_vector(down[j], along);
    }
  }
  ResultVector results[CHANNELS];
  FOR_UNROLLED (int c = 0; c < CHANNELS; c++) results[c] = to_results(values[c]);
  FOR_UNROLLED (int first = 0; first < 16 * CHANNELS; first += 16) {
    ResultVector mixed;
    FOR_UNROLLED (int l = 0; l < 16; l++)
      mixed[l] = results[(first + l) % CHANNELS][(first + l) / CHANNELS];
    *(global ResultVector *)(result + first) = mixed;
  }
}

/* Writes `count` neighbours, the first of which is at the ramps' first values. */
INLINE void write_affine_run(Volume v, Ramp x, Ramp y, int count, global Result *result) {
  for (; count > 0; count -= 16, result += 16 * CHANNELS) {
    if (count >= 16 && stays_inside(x, v.width - OVERREACH) && stays_inside(y, v.height))
      write_vector(v, positions_on(x), positions_on(y), result);
    else
      FOR_ROLLED (int l = 0; l < LESSER(count, 16); l++)
        write_sample(v, position_of_fixed(x.first + l * x.step),
                     position_of_fixed(y.first + l * y.step), position_of_fixed(0),
                     result + l * CHANNELS);
    x.first += 16 * x.step;
    y.first += 16 * y.step;
  }
}

/* The coordinates must be within the picture. */
INLINE Positions positions_at(double16 x) {
  const double16 cells = FLOOR_16(x);
  const Positions positions = {CAST_16(int16, cells),
                               as_uint16(CAST_16(int16, (x - cells) * 0x1p31)) << 1};
  return positions;
}

/* Writes `count` neighbours from column `left` on. The point (x, y, w) is `start` at column 0, and
   moves by `step` with each column. */
INLINE void write_perspective_run(Volume v, double3 start, double3 step, int left, int count,
                                  global Result *result) {
  for (; count > 0; count -= 16, left += 16, result += 16 * CHANNELS) {
    const double16 columns = left + LANE_NUMBERS(double), w = step.z * columns + start.z;
    const double16 x = (step.x * columns + start.x) / w, y = (step.y * columns + start.y) / w;
    const long16 is_inside = (x >= TAPS / 2) & (x < v.width - OVERREACH - TAPS / 2 - 1) &
                             (y >= TAPS / 2) & (y < v.height - TAPS / 2 - 1);
    if (count >= 16 && !ANY_16(~is_inside))
      write_vector(v, positions_at(x), positions_at(y), result);
    else
      FOR_ROLLED (int l = 0; l < LESSER(count, 16); l++)
        write_sample(v, position_of(x[l], 0, v.width), position_of(y[l], 0, v.height),
                     position_of_fixed(0), result + l * CHANNELS);
  }
}
