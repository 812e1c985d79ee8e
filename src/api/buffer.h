/* Buffers: a range of a storage's bytes, so they order and fuse like the arrays that share them. */
#ifndef LUNACL_BUFFER_H
#define LUNACL_BUFFER_H

#include "graph/array.h"

typedef struct {
  Array bytes;             /* A contiguous uint8 view, on the buffer's default queue. */
  bool has_explicit_queue; /* See DefaultQueue. */
  cl_mem_flags access;
  cl_mem part; /* The sub-buffer, if this is part of a storage and its handle was read. */
} Buffer;

extern const InfoField memory_info[];

static inline size_t buffer_size(const Buffer *buffer) {
  return (size_t)buffer->bytes.layout.shape.extent[0];
}

static inline Block *buffer_block(const Buffer *buffer) {
  return buffer->bytes.storage->block;
}

/* Pushes a buffer over the whole storage of a stored array. */
Buffer *buffer_push(lua_State *L, const Array *array);

/* Pushes a buffer for memory made elsewhere, which is retained. */
Buffer *buffer_push_handle(lua_State *L, Queue *queue, cl_mem mem);

/* The handle. From here on the storage keeps its block, and work on it runs at once. */
cl_mem buffer_expose(lua_State *L, Buffer *buffer);

Buffer *buffer_test(lua_State *L, int index);
Buffer *buffer_check(lua_State *L, int index);

/* What images, whose payload starts with a Buffer, share with buffers. */
cl_mem_flags access_check(lua_State *L, int index);
void buffer_fill_in(Buffer *buffer, Queue *queue, size_t size, cl_mem_flags access);
cl_int buffer_query(void *self, cl_uint name, size_t size, void *value, size_t *needed);
void buffer_push_access(lua_State *L, void *self);
void buffer_push_context(lua_State *L, void *self);
void buffer_push_queue(lua_State *L, void *self);

void buffer_open(lua_State *L);

#endif
