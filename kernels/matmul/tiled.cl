/* Matrix products on a GPU. A work-group computes a tile of the result, and each work-item a square
   of OWN by OWN elements of that in registers. Both factors come through local memory, DEPTH terms
   at a time, and the next terms are fetched while the present ones are multiplied.

   Expects what matmul/factors.cl does, OWN, DEPTH, ITEMS_ACROSS, and A_ALONG_INNER and
   B_ALONG_INNER, which say whether a factor is dense along its inner axis. */

#include "matmul/factors.cl"

#define ITEMS_DOWN (GROUP / ITEMS_ACROSS)
#define TILE_ROWS (ITEMS_DOWN * OWN)
#define TILE_COLUMNS (ITEMS_ACROSS * OWN)

/* A work-item's rows, and its columns, come in packs that one access to local memory reads. */
#define PACK_SIZE LESSER(OWN, 16 / (int)sizeof(Element))
#define PLACE(item, items, k) (((k) / PACK_SIZE * (items) + (item)) * PACK_SIZE + (k) % PACK_SIZE)

/* The extra pack in each line spreads the stores over the banks of local memory. */
#define LINE(size) ((size) + PACK_SIZE)

#define FETCHES(size) CEIL_DIV((size)*DEPTH, GROUP)

/* Says where a work-item's fetch number k lies in a slice of `size` by DEPTH elements, such that
   neighbouring work-items read neighbouring memory. */
#define OUTER_OF(k, size, along_inner) ((along_inner) ? ((k)*GROUP + id) / DEPTH : ((k)*GROUP + id) % (size))
#define TERM_OF(k, size, along_inner) ((along_inner) ? ((k)*GROUP + id) % DEPTH : ((k)*GROUP + id) / (size))

/* Rows or columns past the end repeat the last one, and terms past the end are 0. */
#define FETCH(values, data, size, along_inner, first, extent, outer_stride, inner_stride) \
  FOR_UNROLLED (int k = 0; k < FETCHES(size); k++) { \
    const uint outer = LESSER((first) + OUTER_OF(k, size, along_inner), (uint)(extent)-1); \
    const uint term = done + TERM_OF(k, size, along_inner); \
    const Element value = (data)[outer * (uint)(outer_stride) + LESSER(term, (uint)tile.terms - 1) * (uint)(inner_stride)]; \
    (values)[k] = term < tile.terms ? value : 0; \
  }

#define PUT(slice, values, size, along_inner) \
  FOR_UNROLLED (int k = 0; k < FETCHES(size); k++) \
    if ((size)*DEPTH % GROUP == 0 || k * GROUP + id < (size)*DEPTH) \
      (slice)[TERM_OF(k, size, along_inner)][OUTER_OF(k, size, along_inner)] = (values)[k];

INLINE void multiply_slices(local const Element (*a)[LINE(TILE_ROWS)], local const Element (*b)[LINE(TILE_COLUMNS)], Element (*totals)[OWN]) {
  const uint y = (uint)get_local_id(0) / ITEMS_ACROSS, x = (uint)get_local_id(0) % ITEMS_ACROSS;
  FOR_UNROLLED_ON_PTX (int term = 0; term < DEPTH; term++) {
    Element column[OWN], row[OWN];
    FOR_UNROLLED (int k = 0; k < OWN; k++) column[k] = a[term][PLACE(y, ITEMS_DOWN, k)];
    FOR_UNROLLED (int k = 0; k < OWN; k++) row[k] = b[term][PLACE(x, ITEMS_ACROSS, k)];
    FOR_UNROLLED (int k = 0; k < OWN * OWN; k++) totals[k / OWN][k % OWN] += column[k / OWN] * row[k % OWN];
  }
}

INLINE void store_totals(Tile tile, uint rows, uint columns, bool adds, Element (*totals)[OWN]) {
  const uint y = (uint)get_local_id(0) / ITEMS_ACROSS, x = (uint)get_local_id(0) % ITEMS_ACROSS;
  FOR_UNROLLED (int j = 0; j < OWN; j++) {
    const uint row = tile.top + PLACE(y, ITEMS_DOWN, j);
    global Element *results = tile.results + row * columns + tile.left;
    FOR_UNROLLED (int k = 0; k < OWN; k++) {
      const uint column = PLACE(x, ITEMS_ACROSS, k);
      if (adds & (row < rows) & (tile.left + column < columns)) totals[j][k] += results[column];
    }
    FOR_UNROLLED (int k = 0; k < OWN; k++) {
      const uint column = PLACE(x, ITEMS_ACROSS, k);
      if ((row < rows) & (tile.left + column < columns)) results[column] = totals[j][k];
    }
  }
}

KERNEL lunacl_multiply(PRODUCT_PARAMETERS) {
  local Element a[2][DEPTH][LINE(TILE_ROWS)] __attribute__((aligned(16)));
  local Element b[2][DEPTH][LINE(TILE_COLUMNS)] __attribute__((aligned(16)));
  const Args args = ARGS;
  const uint id = get_local_id(0);
  OWN_TILE(tile, TILE_ROWS, TILE_COLUMNS);
  Element next_a[FETCHES(TILE_ROWS)], next_b[FETCHES(TILE_COLUMNS)];
  int done = 0;
  FETCH(next_a, tile.a, TILE_ROWS, A_ALONG_INNER, tile.top, rows, a_row, a_inner)
  FETCH(next_b, tile.b, TILE_COLUMNS, B_ALONG_INNER, tile.left, columns, b_column, b_inner)
  FOR_ROLLED (int first = 0; first < tile.terms; first += RUN) {
    Element totals[OWN][OWN] = {{0}};
    FOR_ROLLED (; done < LESSER(first + RUN, tile.terms);) {
      const int side = done / DEPTH % 2;
      PUT(a[side], next_a, TILE_ROWS, A_ALONG_INNER)
      PUT(b[side], next_b, TILE_COLUMNS, B_ALONG_INNER)
      barrier(CLK_LOCAL_MEM_FENCE);
      done += DEPTH;
      FETCH(next_a, tile.a, TILE_ROWS, A_ALONG_INNER, tile.top, rows, a_row, a_inner)
      FETCH(next_b, tile.b, TILE_COLUMNS, B_ALONG_INNER, tile.left, columns, b_column, b_inner)
      multiply_slices(a[side], b[side], totals);
    }
    store_totals(tile, rows, columns, first > 0, totals);
  }
}
