#include "blas.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "evaluate.h"
#include "memory.h"
#include "routine.h"

enum { ROW_MAJOR = 101, AS_IT_IS = 111, TRANSPOSED = 112 };

/* A batch of matrices, counted in elements. */
typedef struct {
  Block *block;
  int transpose;
  size_t offset, leading, stride;
} Matrices;

typedef struct {
  size_t count, rows, columns, inner;
  Matrices a, b, c;
} Product;

typedef cl_int (*Multiply)(void *entry, const Product *product, cl_command_queue *queue);

/* CLBlast's C interface, for elements of type T. A batch takes a stride after each matrix. */
#define MATRIX(m) (m).block->mem, (m).offset, (m).leading
#define DEFINE_MULTIPLY(name, T, one) \
  static cl_int name(void *entry, const Product *p, cl_command_queue *queue) { \
    typedef int Single(int, int, int, size_t, size_t, size_t, T, cl_mem, size_t, size_t, cl_mem, \
                       size_t, size_t, T, cl_mem, size_t, size_t, cl_command_queue *, cl_event *); \
    typedef int Batched(int, int, int, size_t, size_t, size_t, T, cl_mem, size_t, size_t, size_t, \
                        cl_mem, size_t, size_t, size_t, T, cl_mem, size_t, size_t, size_t, size_t, \
                        cl_command_queue *, cl_event *); \
    if (p->count == 1) \
      return ((Single *)entry)(ROW_MAJOR, p->a.transpose, p->b.transpose, p->rows, p->columns, \
                               p->inner, one, MATRIX(p->a), MATRIX(p->b), (T){0}, MATRIX(p->c), \
                               queue, NULL); \
    return ((Batched *)entry)(ROW_MAJOR, p->a.transpose, p->b.transpose, p->rows, p->columns, \
                              p->inner, one, MATRIX(p->a), p->a.stride, MATRIX(p->b), p->b.stride, \
                              (T){0}, MATRIX(p->c), p->c.stride, p->count, queue, NULL); \
  }
DEFINE_MULTIPLY(multiply_s, float, 1)
DEFINE_MULTIPLY(multiply_d, double, 1)
DEFINE_MULTIPLY(multiply_c, cl_float2, ((cl_float2){{1, 0}}))
DEFINE_MULTIPLY(multiply_z, cl_double2, ((cl_double2){{1, 0}}))

/* Passes on what dlopen or dlsym found. */
static void *check_found(lua_State *L, void *found) {
  if (!found)
    fail(L, "matmul needs CLBlast (%s); install it (Debian and Ubuntu: libclblast1)", dlerror());
  return found;
}

/* It is never closed, as it has work in flight and exit handlers. */
static void *open_library(lua_State *L) {
  const char *chosen = getenv("LUNACL_CLBLAST");
  return check_found(L,
                     dlopen(chosen && *chosen ? chosen : "libclblast.so.1", RTLD_NOW | RTLD_LOCAL));
}

/* The array has three axes, and one of the last two is dense. */
static Matrices matrices_of(lua_State *L, const Array *array) {
  const Layout *layout = &array->layout;
  luaL_argcheck(L, layout->shape.ndim == 3, 1, "not a batch of matrices");
  const int64_t size = (int64_t)layout->dtype->size, *stride = layout->stride;
  const int64_t *extent = layout->shape.extent;
  int dense = stride[2] == size || extent[2] == 1 ? 2 : 1, other = 3 - dense;
  return (Matrices){array->storage->block, dense == 2 ? AS_IT_IS : TRANSPOSED,
                    (size_t)(layout->offset / size),
                    (size_t)(extent[other] == 1 ? extent[dense] : stride[other] / size),
                    (size_t)(stride[0] / size)};
}

static cl_int enqueue(Queue *queue, Multiply multiply, void *entry, const Product *product) {
  Command command;
  command_begin(&command, queue, "matmul", NULL);
  command_use(&command, product->a.block, READ);
  command_use(&command, product->b.block, READ);
  command_use(&command, product->c.block, WRITE);
  cl_int status = command_ready_for_others(&command);
  if (status == CL_SUCCESS) status = multiply(entry, product, &queue->handle);
  return command_end_for_others(&command, status);
}

/* (a, b, c), batches of floats or complex numbers. The last is new, and gets the products. */
static int l_multiply(lua_State *L) {
  static const Multiply multipliers[] = {multiply_s, multiply_d, multiply_c, multiply_z};
  Array *a = array_check(L, 1), *b = array_check(L, 2), *c = array_check(L, 3);
  const DType *dtype = c->layout.dtype;
  const int64_t *extent = c->layout.shape.extent;
  int type = 2 * (dtype->category == COMPLEX) + dtype->needs_float64;
  const char *name =
      lua_pushfstring(L, "CLBlast%cgemm%s", "SDCZ"[type], extent[0] > 1 ? "StridedBatched" : "");
  void *library = open_library(L), *entry = check_found(L, dlsym(library, name));
  /* Its cache of programs would keep the context alive for ever. */
  c->queue->context->on_release =
      (int (*)(void))check_found(L, dlsym(library, "CLBlastClearCache"));
  array_check_context(L, b, c->queue);
  array_store(L, a);
  array_store(L, b);
  array_store(L, c);
  Product product = {
      (size_t)extent[0], (size_t)extent[1], (size_t)extent[2], (size_t)a->layout.shape.extent[2],
      matrices_of(L, a), matrices_of(L, b), matrices_of(L, c)};
  cl_int status;
  WITH_RECOVERY(L, status, enqueue(c->queue, multipliers[type], entry, &product));
  if (status == CL_SUCCESS) status = launch_enqueued(c->queue);
  check_status(L, status, "multiply the matrices with CLBlast");
  return 0;
}

void blas_open(lua_State *L) {
  lua_pushcfunction(L, l_multiply);
  lua_setfield(L, -2, "multiply");
}
