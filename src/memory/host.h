/* Typed host memory. Touching it from Lua first waits for the commands that use it. */
#ifndef LUNACL_HOST_H
#define LUNACL_HOST_H

#include "base/stream.h"
#include "memory/storage.h"

/* That of OpenCL's largest type. A kernel may assume it of memory that a buffer shares. */
enum { HOST_ALIGNMENT = 128 };

typedef struct {
  int refs; /* The Lua object and each transfer in flight count. */
  Runtime *runtime;
  const DType *dtype;
  size_t count;
  char *data;
  Deleter owner;  /* It frees the data. */
  size_t counted; /* The bytes that were reported to the collector. */
  Block *mapped;  /* The block that it maps or shares, if any. Its transfers then always block. */
  bool is_shared; /* C code has the pointer, and cannot see a transfer in flight. */
  bool is_read_only;
  History history;
} Host;

static inline size_t host_bytes(const Host *host) {
  return host->count * host->dtype->size;
}

/* Pushes a host full of zeros. */
Host *host_new(lua_State *L, const DType *dtype, size_t count);

/* Pushes a host with no elements, for the caller to give data and an owner. */
Host *host_new_empty(lua_State *L, const DType *dtype);

/* Pushes a host of bytes, which takes over the memory that was written to a stream. */
void host_push_stream(lua_State *L, Stream *stream);

void host_check_writable(lua_State *L, const Host *host);

Host *host_test(lua_State *L, int index);
Host *host_check(lua_State *L, int index);

/* Waits until the host may be read, or written. */
void host_wait(lua_State *L, Host *host, Access access);

/* Makes a command keep the host memory alive, and wait for its earlier uses. Afterwards, call
   `host_end_transfer` with the command's status. */
void host_begin_transfer(Host *host, Access access, Request *request);
cl_int host_end_transfer(Host *host, const Request *request, cl_int status);

void host_open(lua_State *L);

#endif
