#include "linalg/blas.h"

#include <string.h>

#include "base/quirks.h"

/* The driver copies this for the native kernel. */
typedef struct {
  char *a, *b, *c;
  void *function;
  int type;
  size_t element_size;
  Product product;
} Arguments;

static int order_of(const Matrices *m) {
  return m->is_transposed ? TRANSPOSED : AS_IT_IS;
}

/* Real factors are passed by value, and complex ones by their address. */
#define CALL_GEMM(Factor, one, zero) \
  ((void (*)(int, int, int, int, int, int, Factor, const void *, int, const void *, int, Factor, \
             void *, int))given->function)( \
      ROW_MAJOR, order_of(&p->a), order_of(&p->b), (int)p->rows, (int)p->columns, (int)p->inner, \
      one, a, (int)p->a.leading, b, (int)p->b.leading, zero, c, (int)p->c.leading)

static void multiply_one(const Arguments *given, const char *a, const char *b, char *c) {
  static const float floats[] = {1, 0, 0};
  static const double doubles[] = {1, 0, 0};
  const Product *p = &given->product;
  switch (given->type) {
  case 0: CALL_GEMM(float, 1, 0); break;
  case 1: CALL_GEMM(double, 1, 0); break;
  case 2: CALL_GEMM(const float *, floats, floats + 1); break;
  default: CALL_GEMM(const double *, doubles, doubles + 1);
  }
}

static void CL_CALLBACK multiply_all(void *data) {
  Arguments given;
  memcpy(&given, data, sizeof given);
  const Product *p = &given.product;
  for (size_t i = 0; i < p->count; i++)
    multiply_one(&given, given.a + (p->a.offset + i * p->a.stride) * given.element_size,
                 given.b + (p->b.offset + i * p->b.stride) * given.element_size,
                 given.c + (p->c.offset + i * p->c.stride) * given.element_size);
}

/* Commands that each wait for the one before, so that the queue may be out of order. */
typedef struct {
  cl_command_queue queue;
  cl_event last, next;
  cl_int status;
} Chain;

#define CHAIN_EVENTS(chain) \
  (chain)->last != NULL, (chain)->last ? &(chain)->last : NULL, &(chain)->next

static void chain_advance(Chain *chain, cl_int status) {
  if (chain->status == CL_SUCCESS) chain->status = status;
  if (status != CL_SUCCESS) return;
  if (chain->last) cl.ReleaseEvent(chain->last);
  chain->last = chain->next;
}

static char *map(Chain *chain, cl_mem mem, cl_map_flags flags) {
  size_t size = 0;
  cl_int status = cl.GetMemObjectInfo(mem, CL_MEM_SIZE, sizeof size, &size, NULL);
  char *address = status != CL_SUCCESS ? NULL
                                       : cl.EnqueueMapBuffer(chain->queue, mem, CL_FALSE, flags, 0,
                                                             size, CHAIN_EVENTS(chain), &status);
  chain_advance(chain, status);
  return address;
}

static void unmap(Chain *chain, cl_mem mem, char *address) {
  if (address)
    chain_advance(chain, cl.EnqueueUnmapMemObject(chain->queue, mem, address, CHAIN_EVENTS(chain)));
}

/* The buffers are mapped, and not handed to the native kernel. See QUIRK_MIXES_NATIVE_BUFFERS. */
cl_int blas_multiply(void *function, const DType *dtype, const Product *product,
                     cl_command_queue queue) {
  Chain chain = {.queue = queue};
  Arguments given = {.function = function,
                     .type = blas_type_of(dtype),
                     .element_size = dtype->size,
                     .product = *product};
  given.a = map(&chain, product->a.mem, CL_MAP_READ);
  given.b = product->b.mem == product->a.mem ? given.a : map(&chain, product->b.mem, CL_MAP_READ);
  given.c = map(&chain, product->c.mem, CL_MAP_READ | CL_MAP_WRITE);
  if (chain.status == CL_SUCCESS)
    chain_advance(&chain, cl.EnqueueNativeKernel(queue, multiply_all, &given, sizeof given, 0, NULL,
                                                 NULL, CHAIN_EVENTS(&chain)));
  unmap(&chain, product->c.mem, given.c);
  if (product->b.mem != product->a.mem) unmap(&chain, product->b.mem, given.b);
  unmap(&chain, product->a.mem, given.a);
  if (chain.last) cl.ReleaseEvent(chain.last);
  return chain.status;
}

/* The library is never closed, as it has threads of its own. */
void *blas_find(const DType *dtype) {
  static const char *const names[] = {"cblas_sgemm", "cblas_dgemm", "cblas_cgemm", "cblas_zgemm"};
  void *library = loader_find_library("LUNACL_BLAS", os_blas_names);
  return library ? os_library_symbol(library, names[blas_type_of(dtype)]) : NULL;
}

bool blas_suits(const Queue *queue) {
  cl_device_exec_capabilities abilities = 0;
  cl.GetDeviceInfo(queue->device, CL_DEVICE_EXECUTION_CAPABILITIES, sizeof abilities, &abilities,
                   NULL);
  return abilities & CL_EXEC_NATIVE_KERNEL && cl.EnqueueNativeKernel &&
         !device_has_quirk(queue->device, QUIRK_HANGS_WITHOUT_SERVER);
}
