/* Matrix products on a CPU that has no BLAS, and those of integers. A work-item computes a tile of
   16 columns. It copies their part of the second factor into cache, and then goes down the rows, a
   few at a time, with a vector of totals for each.

   Expects what matmul/factors.cl does, Vector, which is 16 elements, and TILE_ROWS. */

#include "matmul/factors.cl"

#define HEIGHT (sizeof(Element) == 8 ? 2 : 4)

typedef union {
  Vector all;
  Element each[16];
} Lanes;

KERNEL lunacl_multiply(PRODUCT_PARAMETERS) {
  const Args args = ARGS;
  OWN_TILE(tile, TILE_ROWS, 16);
  const int width = LESSER(16, columns - tile.left), bottom = LESSER(tile.top + TILE_ROWS, rows);
  Lanes panel[RUN];
  for (long first = 0; first < tile.terms; first += RUN) {
    const int terms = LESSER(RUN, tile.terms - first);
    for (int term = 0; term < terms; term++)
      for (int l = 0; l < 16; l++)
        panel[term].each[l] =
            tile.b[(first + term) * b_inner + (tile.left + LESSER(l, width - 1)) * b_column];
    for (long top = tile.top; top < bottom; top += HEIGHT) {
      Vector totals[HEIGHT];
      FOR_UNROLLED (int j = 0; j < HEIGHT; j++) totals[j] = 0;
      for (long term = 0; term < terms; term++)
        FOR_UNROLLED (int j = 0; j < HEIGHT; j++)
          totals[j] += tile.a[LESSER(top + j, bottom - 1) * a_row + (first + term) * a_inner] *
                       panel[term].all;
      FOR_UNROLLED (int j = 0; j < HEIGHT; j++) {
        const Lanes sums = {totals[j]};
        global Element *results = tile.results + (top + j) * columns + tile.left;
        for (int l = 0; l < width && top + j < bottom; l++)
          results[l] = first > 0 ? results[l] + sums.each[l] : sums.each[l];
      }
    }
  }
}
