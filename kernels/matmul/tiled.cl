/* Matrix products on a GPU. A work-group computes a tile of the result, and each work-item OWN_ROWS
   by OWN elements of that in registers. Both factors come through local memory, DEPTH terms
   at a time, and the next terms are fetched while the present ones are multiplied.

   Expects what matmul/factors.cl does, OWN, OWN_ROWS, DEPTH, ITEMS_ACROSS, and A_ALONG_INNER and
   B_ALONG_INNER, which say whether a factor is dense along its inner axis. IS_PACKED says whether
   every extent, stride and offset is a multiple of 16 bytes. */

#include "matmul/factors.cl"

#define ITEMS_DOWN (GROUP / ITEMS_ACROSS)
#define TILE_ROWS (ITEMS_DOWN * OWN_ROWS)
#define TILE_COLUMNS (ITEMS_ACROSS * OWN)

/* A work-item's rows, and its columns, come in packs that one access to local memory reads. */
#define PACK_SIZE LESSER(OWN, 16 / (int)sizeof(Element))
#define PLACE(item, items, k) (((k) / PACK_SIZE * (items) + (item)) * PACK_SIZE + (k) % PACK_SIZE)

/* The elements in one access to global memory. */
#define WIDTH (IS_PACKED ? PACK_SIZE : 1)

typedef struct __attribute__((aligned(PACK_SIZE * sizeof(Element)))) {
  Element each[PACK_SIZE];
} Pack;

typedef struct __attribute__((aligned(WIDTH * sizeof(Element)))) {
  Element each[WIDTH];
} Access;

/* The extra pack in each line spreads the stores over the banks of local memory. */
#define LINE(size) ((size) + PACK_SIZE)

#define FETCHES(size) CEIL_DIV((size)*DEPTH / WIDTH, GROUP)

/* Says where a work-item's fetch number k lies in a slice of `size` by DEPTH elements, such that
   neighbouring work-items read neighbouring memory. */
#define NUMBER_OF(k) (((k)*GROUP + id) * WIDTH)
#define OUTER_OF(k, size, along_inner) \
  ((along_inner) ? NUMBER_OF(k) / DEPTH : NUMBER_OF(k) % (size))
#define TERM_OF(k, size, along_inner) ((along_inner) ? NUMBER_OF(k) % DEPTH : NUMBER_OF(k) / (size))

/* Rows or columns past the end repeat the last ones, and terms past the end are 0. */
#define FETCH(values, data, size, along_inner, first, extent, outer_stride, inner_stride) \
  FOR_UNROLLED (int k = 0; k < FETCHES(size); k++) { \
    const uint outer = LESSER((first) + OUTER_OF(k, size, along_inner), \
                              (uint)(extent) - ((along_inner) ? 1 : WIDTH)); \
    const uint term = done + TERM_OF(k, size, along_inner); \
    FOR_UNROLLED (int l = 0; l < WIDTH; l++) (values)[k].each[l] = 0; \
    if (term < tile.terms) \
      (values)[k] = *(global const Access *)((data) + (outer * (uint)(outer_stride) + \
                                                       term * (uint)(inner_stride))); \
  }

#define PUT(slice, values, size, along_inner) \
  FOR_UNROLLED (int k = 0; k < FETCHES(size); k++) { \
    if ((size)*DEPTH % (GROUP * WIDTH) != 0 && NUMBER_OF(k) >= (size)*DEPTH) continue; \
    local Element *target = \
        &(slice)[TERM_OF(k, size, along_inner)][OUTER_OF(k, size, along_inner)]; \
    if (along_inner) \
      FOR_UNROLLED (int l = 0; l < WIDTH; l++) target[l * LINE(size)] = (values)[k].each[l]; \
    else \
      *(local Access *)target = (values)[k]; \
  }

/* A work-item's column and row among the others. Each 32 are 8 by 4, as then they read the least.
 */
INLINE uint2 own_place(void) {
  const uint id = get_local_id(0), blocks = GREATER(ITEMS_ACROSS / 8, 1);
  if (GROUP < 64) return (uint2)(id % ITEMS_ACROSS, id / ITEMS_ACROSS);
  return (uint2)(id % 8 + id / 32 % blocks * 8, id / 8 % 4 + id / 32 / blocks * 4);
}

INLINE void multiply_slices(local const Element *a, local const Element *b,
                            Element (*totals)[OWN]) {
  const uint2 own = own_place();
  FOR_UNROLLED_ON_GPU(int term = 0; term < DEPTH; term++) {
    Pack column[OWN_ROWS / PACK_SIZE], row[OWN / PACK_SIZE];
    FOR_UNROLLED (int k = 0; k < OWN_ROWS; k += PACK_SIZE)
      column[k / PACK_SIZE] =
          *(local const Pack *)(a + term * LINE(TILE_ROWS) + PLACE(own.y, ITEMS_DOWN, k));
    FOR_UNROLLED (int k = 0; k < OWN; k += PACK_SIZE)
      row[k / PACK_SIZE] =
          *(local const Pack *)(b + term * LINE(TILE_COLUMNS) + PLACE(own.x, ITEMS_ACROSS, k));
    FOR_UNROLLED (int j = 0; j < OWN_ROWS; j++)
      FOR_UNROLLED (int k = 0; k < OWN; k++)
        totals[j][k] +=
            column[j / PACK_SIZE].each[j % PACK_SIZE] * row[k / PACK_SIZE].each[k % PACK_SIZE];
  }
}

/* Adds the results in memory to the totals, or else stores the totals there. Doing all the loads
   before any store lets them overlap. */
INLINE void exchange_totals(Tile tile, uint rows, uint columns, bool loads,
                            Element (*totals)[OWN]) {
  const uint2 own = own_place();
  FOR_UNROLLED (int j = 0; j < OWN_ROWS; j++) {
    FOR_UNROLLED (int k = 0; k < OWN; k += WIDTH) {
      const uint row = tile.top + PLACE(own.y, ITEMS_DOWN, j),
                 column = tile.left + PLACE(own.x, ITEMS_ACROSS, k);
      global Access *target = (global Access *)(tile.results + (row * columns + column));
      const bool is_inside = (row < rows) & (column < columns);
      Access values = {{0}};
      if (loads && is_inside) values = *target;
      FOR_UNROLLED (int l = 0; l < WIDTH; l++) values.each[l] = totals[j][k + l] += values.each[l];
      if (!loads && is_inside) *target = values;
    }
  }
}

KERNEL lunacl_multiply(PRODUCT_PARAMETERS) {
  local Element a[2][DEPTH][LINE(TILE_ROWS)] __attribute__((aligned(16)));
  local Element b[2][DEPTH][LINE(TILE_COLUMNS)] __attribute__((aligned(16)));
  const Args args = ARGS;
  const uint id = get_local_id(0);
  OWN_TILE(tile, TILE_ROWS, TILE_COLUMNS);
  Access next_a[FETCHES(TILE_ROWS)], next_b[FETCHES(TILE_COLUMNS)];
  uint done = 0;
  FETCH(next_a, tile.a, TILE_ROWS, A_ALONG_INNER, tile.top, rows, a_row, a_inner)
  FETCH(next_b, tile.b, TILE_COLUMNS, B_ALONG_INNER, tile.left, columns, b_column, b_inner)
  FOR_ROLLED (int first = 0; first < tile.terms; first += RUN) {
    Element totals[OWN_ROWS][OWN] = {{0}};
    FOR_ROLLED (; done < LESSER(first + RUN, tile.terms);) {
      const int side = done / DEPTH % 2;
      PUT(a[side], next_a, TILE_ROWS, A_ALONG_INNER)
      PUT(b[side], next_b, TILE_COLUMNS, B_ALONG_INNER)
      barrier(CLK_LOCAL_MEM_FENCE);
      done += DEPTH;
      FETCH(next_a, tile.a, TILE_ROWS, A_ALONG_INNER, tile.top, rows, a_row, a_inner)
      FETCH(next_b, tile.b, TILE_COLUMNS, B_ALONG_INNER, tile.left, columns, b_column, b_inner)
      multiply_slices(a[side][0], b[side][0], totals);
    }
    if (first > 0) exchange_totals(tile, rows, columns, true, totals);
    exchange_totals(tile, rows, columns, false, totals);
  }
}
