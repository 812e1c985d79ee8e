#include "linalg/clblast.h"

#include <stdio.h>

/* The arguments that every function starts with, and those for one matrix. */
#define GEOMETRY(p) \
  ROW_MAJOR, (p)->a.is_transposed ? TRANSPOSED : AS_IT_IS, \
      (p)->b.is_transposed ? TRANSPOSED : AS_IT_IS, (p)->rows, (p)->columns, (p)->inner
#define MATRIX(m) (m).mem, (m).offset, (m).leading

/* The factors alpha and beta are passed by value, so each element type T needs its own call. */
#define DEFINE_MULTIPLY(name, T, one) \
  static cl_int name(const Gemm *gemm, const Product *p, cl_mem temp, cl_command_queue queue, \
                     cl_event *event) { \
    typedef int Single(int, int, int, size_t, size_t, size_t, T, cl_mem, size_t, size_t, cl_mem, \
                       size_t, size_t, T, cl_mem, size_t, size_t, cl_command_queue *, cl_event *, \
                       cl_mem); \
    typedef int Batched(int, int, int, size_t, size_t, size_t, T, cl_mem, size_t, size_t, size_t, \
                        cl_mem, size_t, size_t, size_t, T, cl_mem, size_t, size_t, size_t, size_t, \
                        cl_command_queue *, cl_event *); \
    if (p->count == 1) \
      return ((Single *)gemm->single)(GEOMETRY(p), one, MATRIX(p->a), MATRIX(p->b), one, \
                                      MATRIX(p->c), &queue, event, temp); \
    return ((Batched *)gemm->batched)(GEOMETRY(p), one, MATRIX(p->a), p->a.stride, MATRIX(p->b), \
                                      p->b.stride, one, MATRIX(p->c), p->c.stride, p->count, \
                                      &queue, event); \
  }
DEFINE_MULTIPLY(multiply_s, float, 1)
DEFINE_MULTIPLY(multiply_d, double, 1)
DEFINE_MULTIPLY(multiply_c, cl_float2, ((cl_float2){{1, 0}}))
DEFINE_MULTIPLY(multiply_z, cl_double2, ((cl_double2){{1, 0}}))

cl_int clblast_multiply(const Gemm *gemm, const Product *product, cl_mem temp,
                        cl_command_queue queue, cl_event *event) {
  static __typeof__(multiply_s) *const by_type[] = {multiply_s, multiply_d, multiply_c, multiply_z};
  return by_type[gemm->type](gemm, product, temp, queue, event);
}

cl_int clblast_temp_size(const Gemm *gemm, const Product *product, cl_command_queue queue,
                         size_t *size) {
  typedef int TempSize(int, int, int, size_t, size_t, size_t, size_t, size_t, size_t, size_t,
                       size_t, size_t, cl_command_queue *, size_t *);
  const Matrices *a = &product->a, *b = &product->b, *c = &product->c;
  return ((TempSize *)gemm->temp_size)(GEOMETRY(product), a->offset, a->leading, b->offset,
                                       b->leading, c->offset, c->leading, &queue, size);
}

/* Only the indirect path ever needs temporary memory, and for a matrix at an offset it does. */
cl_int clblast_is_indirect(const Gemm *gemm, const Product *product, cl_command_queue queue,
                           bool *is_indirect) {
  Product shifted = *product;
  shifted.a.offset = 1;
  size_t size = 0;
  cl_int status = clblast_temp_size(gemm, &shifted, queue, &size);
  *is_indirect = size > 0;
  return status;
}

static void *find(void *library, int type, const char *suffix) {
  char name[64];
  snprintf(name, sizeof name, "CLBlast%c%s", "SDCZ"[type], suffix);
  return os_library_symbol(library, name);
}

/* The library is never closed, as it has work in flight and exit handlers. */
bool clblast_open(const DType *dtype, Gemm *gemm) {
  void *library = loader_find_library("LUNACL_CLBLAST", os_clblast_names);
  if (!library) return false;
  gemm->type = blas_type_of(dtype);
  gemm->single = find(library, gemm->type, "gemmWithTempBuffer");
  gemm->batched = find(library, gemm->type, "gemmStridedBatched");
  gemm->temp_size = find(library, gemm->type, "GemmTempBufferSize");
  gemm->clear_cache = (int (*)(void))os_library_symbol(library, "CLBlastClearCache");
  return gemm->single && gemm->batched && gemm->temp_size && gemm->clear_cache;
}

const char *clblast_status_name(cl_int status) {
  /* clang-format off */
  static const struct {
    cl_int status;
    const char *name;
  } names[] = {
      {-1024, "NotImplemented"}, {-1022, "InvalidMatrixA"}, {-1021, "InvalidMatrixB"},
      {-1020, "InvalidMatrixC"}, {-1019, "InvalidVectorX"}, {-1018, "InvalidVectorY"},
      {-1017, "InvalidDimension"}, {-1016, "InvalidLeadDimA"}, {-1015, "InvalidLeadDimB"},
      {-1014, "InvalidLeadDimC"}, {-1013, "InvalidIncrementX"}, {-1012, "InvalidIncrementY"},
      {-1011, "InsufficientMemoryA"}, {-1010, "InsufficientMemoryB"},
      {-1009, "InsufficientMemoryC"}, {-1008, "InsufficientMemoryX"},
      {-1007, "InsufficientMemoryY"}, {-2050, "InsufficientMemoryTemp"},
      {-2049, "InvalidBatchCount"}, {-2048, "InvalidOverrideKernel"},
      {-2047, "MissingOverrideParameter"}, {-2046, "InvalidLocalMemUsage"},
      {-2045, "NoHalfPrecision"}, {-2044, "NoDoublePrecision"}, {-2043, "InvalidVectorScalar"},
      {-2042, "InsufficientMemoryScalar"}, {-2041, "DatabaseError"}, {-2040, "UnknownError"},
      {-2039, "UnexpectedError"}};
  /* clang-format on */
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (names[i].status == status) return names[i].name;
  return NULL;
}
