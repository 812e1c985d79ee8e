/* Blocks of device memory, and the pool that recycles them. Nothing here calls Lua, since any
   Lua allocation may run a finalizer that comes back here. */
#ifndef LUNACL_POOL_H
#define LUNACL_POOL_H

#include "runtime/fence.h"

enum { CLASSES_PER_DOUBLING = 32, SIZE_CLASSES = 64 * CLASSES_PER_DOUBLING };

typedef struct Snapshot Snapshot;

typedef struct {
  State *state;
  cl_context context;
  cl_mem_flags flags;
  size_t largest, total; /* what every device of the context allows */
  size_t live, pooled;   /* bytes in use, and bytes kept for reuse */
  /* Blocks that were given back to the driver, which keeps them until their queued work ends. */
  Block *draining, **draining_end;
  size_t draining_bytes;
  size_t most_live, peak; /* the peak counts the draining bytes too */
  Block *free[SIZE_CLASSES];
} Pool;

struct Block {
  int refs;
  Context *context; /* counted while the block is in use; see storage.c */
  cl_mem mem;
  size_t size, capacity;
  bool exposed;   /* others have the handle, so it is never recycled */
  void *svm;      /* the shared virtual memory under `mem`, if any */
  Queue *lent_on; /* counted: a host may enqueue work on the block there, unseen */
  History history;
  Snapshot *snapshots;
  Block *next;
};

void pool_init(Pool *pool, State *state, cl_context context, const cl_device_id *devices,
               cl_uint count);

/* `queue` is the in-order queue that will write the block first, or NULL for any other. */
bool pool_has(Pool *pool, size_t size, const Queue *queue);
Block *pool_reuse(Pool *pool, size_t size, const Queue *queue);

/* For when nothing can be reused: trims the pool if it has grown large, and allocates. */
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
size_t pool_gated_bytes(const Pool *pool);

/* Counts bytes that the collector could free. */
void count_live_bytes(State *state, size_t gained, size_t lost);

#endif
