/* What the kernels for matrix products share. Each matrix of a batch has its inner axis cut into
   sections, and each section gives a product of its own: results[section][matrix][row][column].

   Expects Element, a type of number whose arithmetic is defined on overflow, and A_DATA, B_DATA and
   RESULTS, the arrays. A kernel's shape is {sections, matrices, rows, columns}. */

#pragma OPENCL FP_CONTRACT ON

/* So many terms are added one by one. Their sum is then added to the result in memory, which keeps
   the rounding error from growing with the inner axis. */
#define RUN 512

/* The strides count elements. */
#define PRODUCT_PARAMETERS \
  PLAN_PARAMETERS, long matrices, long rows, long columns, long inner, long section_size, \
      long a_matrix, long a_row, long a_inner, long b_matrix, long b_inner, long b_column

/* One tile of one section's product. Its rows start at `top`, and its columns at `left`. */
typedef struct {
  global const Element *a, *b;
  global Element *results;
  int top, left, terms;
} Tile;

/* Declares the work-group's tile. */
#define OWN_TILE(tile, tile_rows, tile_columns) \
  const uint across = CEIL_DIV((uint)columns, tile_columns), \
             down = CEIL_DIV((uint)rows, tile_rows); \
  const uint band = (uint)get_group_id(0) / across, product = band / down; \
  const long matrix = product % (uint)matrices, skipped = product / (uint)matrices * section_size; \
  const Tile tile = {(global const Element *)A_DATA + matrix * a_matrix + skipped * a_inner, \
                     (global const Element *)B_DATA + matrix * b_matrix + skipped * b_inner, \
                     (global Element *)RESULTS + product * rows * columns, \
                     band % down * (tile_rows), \
                     (uint)get_group_id(0) % across * (tile_columns), \
                     LESSER(section_size, inner - skipped)}
