/* Buffers: a range of a storage's bytes, so they order and fuse like the arrays that share them. */
#ifndef LUNACL_BUFFER_H
#define LUNACL_BUFFER_H

#include "array.h"

typedef struct {
  Array bytes; /* a contiguous uint8 view; its queue is the buffer's home */
  bool chosen; /* see Home */
  cl_mem_flags access;
} Buffer;

/* Pushes a buffer over the whole storage of a stored array. */
Buffer *buffer_push(lua_State *L, const Array *array);

Buffer *buffer_test(lua_State *L, int index);
Buffer *buffer_check(lua_State *L, int index);

void buffer_open(lua_State *L);

#endif
