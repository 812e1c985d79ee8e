/* The part of CLBlast's C interface that matrix products need. It is opened when first used. */
#ifndef LUNACL_CLBLAST_H
#define LUNACL_CLBLAST_H

#include "linalg/product.h"

/* The library's functions for one element type. */
typedef struct {
  int type;
  void *single, *batched, *temp_size;
  int (*clear_cache)(void);
} Gemm;

/* Gives false if the library is not installed. The dtype is of floats or complex numbers. */
bool clblast_open(const DType *dtype, Gemm *gemm);

/* CLBlast multiplies small matrices with one direct kernel. For large ones it takes an indirect
   path: it pads them into temporary memory, and runs several kernels. */
cl_int clblast_is_indirect(const Gemm *gemm, const Product *product, cl_command_queue queue,
                           bool *is_indirect);

/* The bytes of temporary memory that one product of the batch needs. */
cl_int clblast_temp_size(const Gemm *gemm, const Product *product, cl_command_queue queue,
                         size_t *size);

/* Enqueues c += a b. `temp` may be NULL if none is needed. `event` may be NULL, and gets that of
 * the last kernel. */
cl_int clblast_multiply(const Gemm *gemm, const Product *product, cl_mem temp,
                        cl_command_queue queue, cl_event *event);

/* The name of one of CLBlast's own status codes, or NULL. */
const char *clblast_status_name(cl_int status);

#endif
