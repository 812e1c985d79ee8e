/* Blocks of device memory, and the pool that recycles them. Nothing here calls Lua, since any
   Lua allocation may run a finalizer that comes back here. */
#ifndef LUNACL_POOL_H
#define LUNACL_POOL_H

#include "runtime/history.h"

void pool_init(Pool *pool, Runtime *runtime, cl_context context, const cl_device_id *devices,
               cl_uint count);

/* `queue` is the in-order queue that will write the block first, or NULL for any other. */
bool pool_has(Pool *pool, size_t size, const Queue *queue);
Block *pool_reuse(Pool *pool, size_t size, const Queue *queue);

/* When no block can be reused, these trim a pool that has grown large, and then allocate. */
void pool_make_room(Pool *pool, size_t size);
cl_int pool_allocate(Pool *pool, size_t size, Block **result);

/* A block for memory made elsewhere. Takes over one reference, also on failure. */
cl_int pool_adopt(Pool *pool, cl_mem mem, size_t size, Block **result);

void pool_give_back(Pool *pool, Block *block);
void pool_trim(Pool *pool);

/* Takes a block whose work has ended off the draining list. */
void pool_forget_drained(Pool *pool, Block **link);

/* The same for all such blocks. */
void pool_sweep(Pool *pool);

/* The pooled bytes that work behind a user event holds, and so that trimming could not free. */
size_t pool_blocked_bytes(const Pool *pool);

/* Counts bytes that the collector could free. */
void count_live_bytes(Runtime *runtime, size_t gained, size_t lost);

#endif
