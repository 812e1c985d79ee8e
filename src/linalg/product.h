/* A batch of matrix products, as the libraries that compute them take it. */
#ifndef LUNACL_PRODUCT_H
#define LUNACL_PRODUCT_H

#include "types/dtype.h"

/* A batch of matrices in row-major order, counted in elements. */
typedef struct {
  cl_mem mem;
  bool is_transposed;
  size_t offset, leading, stride;
} Matrices;

/* The products of a and b go to c, for each of `count` matrices. */
typedef struct {
  size_t count, rows, columns, inner;
  Matrices a, b, c;
} Product;

/* Both libraries have these values of the C interface of BLAS. */
enum { ROW_MAJOR = 101, AS_IT_IS = 111, TRANSPOSED = 112 };

/* The place of a dtype of floats or complex numbers among BLAS's letters "sdcz". */
static inline int blas_type_of(const DType *dtype) {
  return 2 * (dtype->category == COMPLEX) + dtype->needs_float64;
}

#endif
