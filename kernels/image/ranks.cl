/* Picks the value of some rank in a window round each pixel, for the median, minimum and maximum
   filters. An array is [depth][height][row], and a row has the channels side by side. A step takes
   LANES neighbouring values in each of ROWS rows.

   Values are compared as unsigned keys, in which the order of floats is kept.
   Expects what image/borders.cl does, LANES, ROWS, CHANNELS, Value (an unsigned integer of a
   pixel's size), Wide (an unsigned integer that holds a key), Count, SIGN_BIT (0 for unsigned
   integers), INFINITY_BITS (0 for integers), NAN_KEY, and one of: NETWORK      statements that read
   TAP(z, y, x), and call PUT(r, keys) for each row OPERATION    LEAST or GREATEST, for a window of
   any size neither      then the key of the given rank is found a bit at a time */

#include "image/borders.cl"

#if LANES > 1
#define VECTOR(T) T __attribute__((ext_vector_type(LANES), aligned(sizeof(T))))
#define CONVERT(T, x) __builtin_convertvector(x, T)
#define ONE_IF(T, holds) (-CONVERT(T, holds))
#define SELDOM static __attribute__((noinline))
#else
#define VECTOR(T) T
#define CONVERT(T, x) ((T)(x))
#define ONE_IF(T, holds) ((T)(holds))
#define SELDOM INLINE
#endif

typedef VECTOR(Value) Pixels;
typedef VECTOR(Wide) Keys;
typedef VECTOR(Count) Counts;

#define ALL_BITS ((Keys)(Value)-1)
#define LEAST(a, b) ((a) < (b) ? (a) : (b))
#define GREATEST(a, b) ((a) > (b) ? (a) : (b))

INLINE Keys keys_of(Keys bits) {
  if (INFINITY_BITS == 0) return bits ^ (Keys)SIGN_BIT;
  const Keys keys = bits >= (Keys)SIGN_BIT ? bits ^ ALL_BITS : bits ^ (Keys)SIGN_BIT;
  return (bits & (Keys)(SIGN_BIT - 1)) > (Keys)INFINITY_BITS ? (Keys)(Value)NAN_KEY : keys;
}

INLINE Keys bits_of(Keys keys) {
  if (INFINITY_BITS == 0) return keys ^ (Keys)SIGN_BIT;
  return keys >= (Keys)SIGN_BIT ? keys ^ (Keys)SIGN_BIT : keys ^ ALL_BITS;
}

/* The source's rows may be longer than the result's, if their borders are already in place. */
typedef struct {
  global const Value *pixels, *fills;
  global Value *results;
  int depth, height, width, columns, x_first, x_taps, y_taps, z_taps;
} Filter;

/* Where a step is. `is_inside` says that its whole window lies within the source. */
typedef struct {
  int z, y, place;
  bool is_inside;
} Step;

/* Gives the value of one lane through the border. `row` is negative for one that is all fill. */
INLINE Value value_at(const Filter *f, long row, int place, int x) {
  const int channel = (uint)place % CHANNELS,
            column = pixel_at((uint)place / CHANNELS + x, f->width);
  if ((row < 0) | is_outside(column)) return f->fills[channel];
  return f->pixels[(row * f->width + column) * CHANNELS + channel];
}

/* This takes what it can as one vector, from the end of the row, and the rest lane by lane. */
SELDOM void load_at_border(const Filter *f, long row, int place, int x, Pixels *values) {
  const int size = f->width * CHANNELS, first = place + x * CHANNELS;
  const int shift = first < 0 ? -first : size - LANES - first;
  const bool has_vector = LANES > 1 && row >= 0 && size >= LANES && -LANES < shift && shift < LANES;
  Value lanes[3 * LANES];
  if (has_vector)
    *(Pixels *)(lanes + LANES + shift) =
        *(global const Pixels *)(f->pixels + row * size + first + shift);
  for (int l = has_vector && shift < 0 ? LANES + shift : 0;
       l < (has_vector && shift > 0 ? shift : LANES); l++)
    lanes[LANES + l] = value_at(f, row, place + l, x);
  *values = *(const Pixels *)(lanes + LANES);
}

/* Loads the keys at a place in the window, which counts from its first corner. */
INLINE Keys load_keys(const Filter *f, Step s, int z, int y, int x) {
  z += s.z - f->z_taps / 2;
  y += s.y - f->y_taps / 2;
  x += f->x_first;
  if (!s.is_inside) {
    z = pixel_at(z, f->depth);
    y = pixel_at(y, f->height);
  }
  const long row = !s.is_inside && is_outside(z) | is_outside(y) ? -1 : (long)z * f->height + y;
  const int size = f->width * CHANNELS, first = s.place + x * CHANNELS;
  Pixels values;
  if (s.is_inside || (row >= 0 && first >= 0 && first + LANES <= size))
    values = *(global const Pixels *)(f->pixels + row * size + first);
  else
    load_at_border(f, row, s.place, x, &values);
  return keys_of(CONVERT(Keys, values));
}

INLINE void store_keys(const Filter *f, Step s, int r, Keys keys) {
  const int size = f->columns * CHANNELS;
  global Value *results = f->results + ((long)s.z * f->height + s.y + r) * size + s.place;
  const Pixels values = CONVERT(Pixels, bits_of(keys));
  if (!s.is_inside && s.y + r >= f->height) return;
  if (s.is_inside || LANES <= size)
    *(global Pixels *)results = values;
  else
    FOR_ROLLED (int l = 0; l < size; l++) results[l] = ((const Value *)&values)[l];
}

#define AT(z, y, x) load_keys(f, s, z, y, x)
#define PUT(r, keys) store_keys(f, s, r, keys)
#define FOR_WINDOW \
  for (int z = 0; z < f->z_taps; z++) \
    for (int y = 0; y < f->y_taps; y++) \
      for (int x = 0; x < f->x_taps; x++)

INLINE void filter_step(const Filter *f, Step s) {
#if defined NETWORK
  /* A rolled loop goes through the borders. Their tests at each tap would be slow to build. */
  Keys window[NETWORK_TAPS];
  const int rows = f->y_taps + ROWS - 1;
  if (!s.is_inside)
    FOR_ROLLED (int k = 0; k < f->z_taps * rows * f->x_taps; k++)
      window[k] = AT(k / f->x_taps / rows, k / f->x_taps % rows, k % f->x_taps);
#define TAP(z, y, x) (s.is_inside ? AT(z, y, x) : window[((z)*rows + (y)) * f->x_taps + (x)])
  NETWORK
#elif defined OPERATION
  Keys best = AT(0, 0, 0);
  FOR_WINDOW {
    const Keys keys = AT(z, y, x);
    best = OPERATION(best, keys);
  }
  PUT(0, best);
#else
  const Count rank = f->z_taps * f->y_taps * f->x_taps / 2;
  Keys found = 0;
  FOR_ROLLED (int bit = 8 * sizeof(Value) - 1; bit >= 0; bit--) {
    const Keys candidate = found | (Keys)(Wide)((Wide)1 << bit);
    Counts below = 0;
    FOR_WINDOW below += ONE_IF(Counts, AT(z, y, x) < candidate);
    found |= ONE_IF(Keys, below <= (Counts)rank) << (Keys)(Wide)bit;
  }
  PUT(0, found);
#endif
}

INLINE bool spans(int first, int count, int size) {
  return (first >= 0) & (first + count <= size);
}

/* A work-group takes `batch` steps for each work-item, along rows and then down. A row's last step
   overlaps the one before it. */
KERNEL lunacl_rank_filter(PLAN_PARAMETERS, long depth, long height, long width, long columns,
                          long x_first, long x_taps, long y_taps, long z_taps, long batch) {
  const Args args = ARGS;
  const Filter f = {POINTERS, depth, height, width, columns, x_first, TAPS};
  const int size = f.columns * CHANNELS;
  const uint bands = CEIL_DIV(f.height, ROWS), blocks = CEIL_DIV(size, GROUP * LANES);
  const Index tasks = (Index)f.depth * bands * blocks,
              first = (Index)get_group_id(0) * (Index)batch;
  Index band = quotient(first, blocks);
  Step s = {quotient(band, bands)};
  s.y = (band - (Index)s.z * bands) * ROWS;
  uint block = first - band * blocks;
  FOR_ROLLED (int left = LESSER((Index)batch, tasks - first); left > 0; left--) {
    const int place = (block * GROUP + get_local_id(0)) * LANES;
    s.place = GREATER(LESSER(place, size - LANES), 0);
    const bool is_inside = spans(s.z - f.z_taps / 2, f.z_taps, f.depth) &
                           spans(s.y - f.y_taps / 2, f.y_taps + ROWS - 1, f.height) &
                           spans(s.place + f.x_first * CHANNELS, (f.x_taps - 1) * CHANNELS + LANES,
                                 f.width * CHANNELS);
    /* With a constant here, the compiler drops every test from the interior. */
    if (is_inside)
      filter_step(&f, (Step){s.z, s.y, s.place, true});
    else if (place < size)
      filter_step(&f, (Step){s.z, s.y, s.place, false});
    if (++block == blocks) {
      block = 0;
      s.y = s.y + ROWS < f.height ? s.y + ROWS : 0;
      s.z += s.y == 0;
    }
  }
}
