/* Filters on a GPU. A work-group computes TILE_ROWS rows of
   a strip. Each work-item loads one column of values, in which the channels lie side by side, and
   reads its neighbours' from local memory. The last few only load, for the sake of the others.

   Expects Filter and what image/borders.cl does, Pixel, Real, Result, to_result, TILE_ROWS,
   X_VARIES and Y_VARIES.
   lunacl_convolve also needs Y_TAPS, the height of its weights. */

#include "image/planes.cl"

/* A work-item's column of the source, and the results that it gives. */
typedef struct {
  int plane, first_row, place, column, channel;
  bool has_results;
} Column;

INLINE Column own_column(const Filter *f) {
  const int width = GROUP - (f->x_taps - 1) * f->channels, size = f->columns * f->channels;
  const uint strips = CEIL_DIV(size, width), group = get_group_id(0);
  const int place = group % strips * width + get_local_id(0), pixel = place / f->channels;
  const uint band = group / strips, bands = CEIL_DIV(f->rows, TILE_ROWS);
  const Column own = {band / bands,
                      band % bands * TILE_ROWS,
                      place,
                      pixel_at(f->x_first + pixel, f->width),
                      place - pixel * f->channels,
                      (get_local_id(0) < width) & (place < size)};
  return own;
}

/* Gives the value under the first tap of the tile's row number `down`. */
INLINE Real value_at(const Filter *f, Column own, int down) {
  const int row = pixel_at(f->y_first + own.first_row + down, f->height);
  global const Pixel *column = f->pixels + own.column * f->channels + own.channel;
  if (is_outside(row) | is_outside(own.column)) return f->fills[own.channel];
  return column[(long)row * (f->width * f->channels)];
}

/* A weight of 0 is left out, since 0 * NaN would let in a NaN. */
#define ADD_TAP(totals, weight, value_in_row_r) \
  if ((weight) != 0) \
    FOR_UNROLLED (int r = 0; r < TILE_ROWS; r++) (totals)[r] += (weight) * (value_in_row_r);

INLINE void store_column(const Filter *f, Column own, const Real *totals) {
  const int size = f->columns * f->channels;
  global Result *results = f->results + (long)own.first_row * size + own.place;
  FOR_UNROLLED (int r = 0; r < TILE_ROWS; r++)
    if (own.first_row + r < f->rows) results[(long)r * size] = to_result(totals[r]);
}

/* The vertical pass slides a window down the column, this many taps at a time. */
#define WINDOW_STEP 4

INLINE void filter_column(const Filter *f, Column own, Real *totals) {
  Real window[TILE_ROWS + WINDOW_STEP - 1];
  FOR_UNROLLED (int r = 0; r < TILE_ROWS - 1; r++) window[r] = value_at(f, own, r);
  FOR_ROLLED (int first = 0; first < f->y_taps; first += WINDOW_STEP) {
    FOR_UNROLLED (int r = TILE_ROWS - 1; r < TILE_ROWS + WINDOW_STEP - 1; r++)
      window[r] = value_at(f, own, first + r);
    FOR_UNROLLED (int t = 0; t < WINDOW_STEP; t++) {
      const Real weight = first + t < f->y_taps ? f->y_weights[first + t] : 0;
      ADD_TAP(totals, weight, window[r + t])
    }
    FOR_UNROLLED (int r = 0; r < TILE_ROWS - 1; r++) window[r] = window[r + WINDOW_STEP];
  }
}

KERNEL lunacl_separable(FILTER_PARAMETERS) {
  local Real tile[TILE_ROWS][GROUP];
  const Args args = ARGS;
  const Filter whole = FILTER;
  const Column own = own_column(&whole);
  const Filter f = between_planes(whole, own.plane, own.plane);
  Real sums[TILE_ROWS] = {0};
  filter_column(&f, own, sums);
  FOR_UNROLLED (int r = 0; r < TILE_ROWS; r++) tile[r][get_local_id(0)] = sums[r];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (own.has_results) {
    Real totals[TILE_ROWS] = {0};
    FOR_ROLLED (int t = 0; t < f.x_taps; t++) {
      const Real weight = f.x_weights[t];
      ADD_TAP(totals, weight, tile[r][get_local_id(0) + t * f.channels])
    }
    store_column(&f, own, totals);
  }
}

/* `x_weights` is the whole matrix, which is read backward. */
KERNEL lunacl_convolve(FILTER_PARAMETERS) {
  local Real tile[TILE_ROWS + Y_TAPS - 1][GROUP];
  const Args args = ARGS;
  const Filter whole = FILTER;
  const Column own = own_column(&whole);
  Real totals[TILE_ROWS] = {0};
  FOR_ROLLED (int p = 0; p < whole.z_taps; p++) {
    const Filter f = convolving_plane(whole, own.plane, p);
    if (whole.z_taps > 1) barrier(CLK_LOCAL_MEM_FENCE);
    FOR_UNROLLED (int r = 0; r < TILE_ROWS + Y_TAPS - 1; r++)
      tile[r][get_local_id(0)] = value_at(&f, own, r);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own.has_results) {
      FOR_ROLLED (int t = 0; t < f.x_taps; t++) {
        FOR_UNROLLED (int down = 0; down < Y_TAPS; down++) {
          const Real weight = f.x_weights[(Y_TAPS - down) * f.x_taps - 1 - t];
          ADD_TAP(totals, weight, tile[r + down][get_local_id(0) + t * f.channels])
        }
      }
      if (p == f.z_taps - 1) store_column(&f, own, totals);
    }
  }
}

/* Each result has a few weights of its own, so the cache does the work of a tile. A work-item takes
   one column of values. */
KERNEL lunacl_resample(FILTER_PARAMETERS) {
  const Args args = ARGS;
  const Filter f = FILTER;
  const int size = f.columns * f.channels;
  const uint strips = CEIL_DIV(size, GROUP), group = get_group_id(0);
  const int place = group % strips * GROUP + get_local_id(0), x = place / f.channels;
  if (place >= size) return;
  Column own = {0, 0, place, 0, place - x * f.channels, true};
  const int first_row = group / strips * TILE_ROWS,
            first_column = X_VARIES ? f.x_firsts[x] : f.x_first + x;
  Real totals[TILE_ROWS] = {0};
  FOR_ROLLED (int t = 0; t < f.x_taps; t++) {
    const Real across = f.x_weights[(X_VARIES ? (long)x * f.x_taps : 0) + t];
    own.column = pixel_at(first_column + t, f.width);
    FOR_ROLLED (int down = 0; down < (across != 0 ? f.y_taps : 0); down++) {
      FOR_UNROLLED (int r = 0; r < TILE_ROWS; r++) {
        const int y = LESSER(first_row + r, f.rows - 1);
        const Real weight = f.y_weights[(Y_VARIES ? (long)y * f.y_taps : 0) + down];
        const Real value = value_at(&f, own, (Y_VARIES ? f.y_firsts[y] : y) + down);
        totals[r] += weight != 0 ? across * weight * value : 0;
      }
    }
  }
  own.first_row = first_row;
  store_column(&f, own, totals);
}
