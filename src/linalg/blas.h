/* Matrix products by the system's BLAS, for a device that is the host's own CPU. Each runs as a
   native kernel: the driver calls it in the queue's order, on the buffers' own memory. */
#ifndef LUNACL_BLAS_H
#define LUNACL_BLAS_H

#include "linalg/product.h"
#include "runtime/command.h"

/* Gives the library's function for a dtype of floats or complex numbers, or NULL if it is not
   installed. */
void *blas_find(const DType *dtype);

/* Whether the queue's device can run the host's code. */
bool blas_suits(const Queue *queue);

/* Enqueues c = a b. Nobody holds its events, so it must never be cancelled; see runtime/cancel.h.
 */
cl_int blas_multiply(void *function, const DType *dtype, const Product *product,
                     cl_command_queue queue);

#endif
