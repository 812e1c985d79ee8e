/* Moving bytes into, out of and between blocks. A size of 0 only yields the requested event. */
#ifndef LUNACL_TRANSFER_H
#define LUNACL_TRANSFER_H

#include "runtime/command.h"

cl_int transfer_read(Queue *queue, Block *block, size_t offset, size_t size, void *data,
                     const Request *request);
cl_int transfer_write(Queue *queue, Block *block, size_t offset, size_t size, const void *data,
                      const Request *request);
cl_int transfer_copy(Queue *queue, Block *to, size_t to_offset, Block *from, size_t from_offset,
                     size_t size, const Request *request);

/* Whether the driver can fill with a pattern of this size at this offset. */
bool transfer_can_fill(const Queue *queue, size_t offset, size_t size, size_t pattern_size);
cl_int transfer_fill(Queue *queue, Block *block, size_t offset, size_t size, const void *pattern,
                     size_t pattern_size, const Request *request);

#endif
