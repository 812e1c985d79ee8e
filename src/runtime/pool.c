#include "runtime/pool.h"

#include <stdlib.h>

enum { SMALLEST_BLOCK = 256, LONGEST_SEARCH = 8 };

static size_t least_limit(const cl_device_id *devices, cl_uint count, cl_device_info name) {
  cl_ulong least = SIZE_MAX / 4;
  for (cl_uint i = 0; i < count; i++) {
    cl_ulong limit = least;
    cl.GetDeviceInfo(devices[i], name, sizeof limit, &limit, NULL);
    if (limit < least) least = limit;
  }
  return (size_t)least;
}

void pool_init(Pool *pool, Runtime *runtime, cl_context context, const cl_device_id *devices,
               cl_uint count) {
  cl_device_type type = 0;
  cl.GetDeviceInfo(devices[0], CL_DEVICE_TYPE, sizeof type, &type, NULL);
  pool->runtime = runtime;
  pool->context = context;
  pool->draining_end = &pool->draining;
  /* With this flag, a CPU driver reports a lack of memory at once. See
     QUIRK_ABORTS_OUT_OF_MEMORY. */
  pool->flags = CL_MEM_READ_WRITE | (type == CL_DEVICE_TYPE_CPU ? CL_MEM_ALLOC_HOST_PTR : 0);
  pool->largest = least_limit(devices, count, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  pool->total = least_limit(devices, count, CL_DEVICE_GLOBAL_MEM_SIZE);
}

void count_live_bytes(Runtime *runtime, size_t gained, size_t lost) {
  runtime->live_bytes += gained - lost;
  if (runtime->survived_bytes > runtime->live_bytes) runtime->survived_bytes = runtime->live_bytes;
  if (runtime->stepped_bytes > runtime->live_bytes) runtime->stepped_bytes = runtime->live_bytes;
}

/* Sizes are rounded up by at most 3%, so that similar requests share a class. */
static Block **size_class(Pool *pool, size_t size, size_t *capacity) {
  if (size < SMALLEST_BLOCK) size = SMALLEST_BLOCK;
  int doublings = 0;
  while ((size - 1) >> doublings >= (size_t)2 * CLASSES_PER_DOUBLING) doublings++;
  size_t steps = ((size - 1) >> doublings) + 1;
  *capacity = steps << doublings < pool->largest ? steps << doublings : pool->largest;
  return &pool->free[(size_t)doublings * CLASSES_PER_DOUBLING + steps - CLASSES_PER_DOUBLING - 1];
}

static bool is_behind(Fence *fence, const Queue *queue) {
  return !fence || (queue && fence->queue == queue) || fence_poll(fence);
}

/* A block that another queue still uses would be safe too, but this queue would have to wait. */
static bool needs_no_wait(const History *history, const Queue *queue) {
  for (int i = 0; i < history->reader_count; i++)
    if (!is_behind(history->readers[i], queue)) return false;
  return is_behind(history->writer, queue);
}

static Block **find_free(Pool *pool, size_t size, const Queue *queue) {
  size_t capacity;
  Block **first = size_class(pool, size, &capacity), **link = first;
  for (int tried = 0; *link; link = &(*link)->next) {
    if (needs_no_wait(&(*link)->history, queue)) return link;
    if (++tried == LONGEST_SEARCH) return first; /* Waiting beats growing without end. */
  }
  return NULL;
}

bool pool_has(Pool *pool, size_t size, const Queue *queue) {
  return size <= pool->largest && find_free(pool, size, queue);
}

static void note_peak(Pool *pool) {
  if (pool->live > pool->most_live) pool->most_live = pool->live;
  if (pool->live + pool->draining_bytes > pool->peak)
    pool->peak = pool->live + pool->draining_bytes;
}

static Block *hand_out(Pool *pool, Block *block, size_t size) {
  block->refs = 1;
  block->size = size;
  pool->live += size;
  note_peak(pool);
  count_live_bytes(pool->runtime, size, 0);
  return block;
}

cl_int pool_adopt(Pool *pool, cl_mem mem, size_t size, Block **result) {
  Block *block = calloc(1, sizeof *block);
  if (!block) {
    cl.ReleaseMemObject(mem);
    return CL_OUT_OF_HOST_MEMORY;
  }
  block->mem = mem;
  block->capacity = size;
  pool->runtime->stats.objects++;
  *result = hand_out(pool, block, size);
  return CL_SUCCESS;
}

static void free_block(Block *block) {
  history_clear(&block->history);
  free(block);
}

static void discard(Pool *pool, Block *block) {
  cl.ReleaseMemObject(block->mem);
  pool->runtime->stats.objects--;
  if (history_has_ended(&block->history)) {
    free_block(block);
    return;
  }
  block->next = NULL;
  *pool->draining_end = block;
  pool->draining_end = &block->next;
  pool->draining_bytes += block->capacity;
  note_peak(pool);
}

static Block *unlink_free(Pool *pool, Block **link) {
  Block *block = *link;
  *link = block->next;
  pool->pooled -= block->capacity;
  return block;
}

Block *pool_reuse(Pool *pool, size_t size, const Queue *queue) {
  for (Block **link; size <= pool->largest && (link = find_free(pool, size, queue));) {
    Block *block = unlink_free(pool, link);
    block->history.contents = NO_VALUES;
    if (!history_has_failed(&block->history)) return hand_out(pool, block, size);
    /* A failed command says nothing of the earlier ones, which may still use the block. */
    discard(pool, block);
  }
  return NULL;
}

void pool_make_room(Pool *pool, size_t size) {
  size_t held = pool->live + pool->pooled;
  size_t allowed = pool->most_live < pool->total / 4 ? 2 * pool->most_live : pool->total / 2;
  if (held > allowed || held + size > pool->total) pool_trim(pool);
}

cl_int pool_allocate(Pool *pool, size_t size, Block **result) {
  if (size > pool->largest) return CL_INVALID_BUFFER_SIZE;
  size_t capacity;
  size_class(pool, size, &capacity);
  cl_int status = CL_SUCCESS;
  cl_mem mem = cl.CreateBuffer(pool->context, pool->flags, capacity, NULL, &status);
  if (status != CL_SUCCESS) return status;
  pool->runtime->stats.allocations++;
  status = pool_adopt(pool, mem, size, result);
  if (status != CL_SUCCESS) return status;
  (*result)->capacity = capacity;
  (*result)->history.contents = NO_VALUES;
  return CL_SUCCESS;
}

void pool_give_back(Pool *pool, Block *block) {
  pool->live -= block->size;
  count_live_bytes(pool->runtime, 0, block->size);
  if (block->exposed) {
    discard(pool, block);
    return;
  }
  Block **first = size_class(pool, block->size, &block->capacity);
  block->next = *first;
  *first = block;
  pool->pooled += block->capacity;
}

void pool_trim(Pool *pool) {
  for (size_t i = 0; i < SIZE_CLASSES && pool->pooled > 0; i++)
    while (pool->free[i]) discard(pool, unlink_free(pool, &pool->free[i]));
}

void pool_forget_drained(Pool *pool, Block **link) {
  Block *block = *link;
  *link = block->next;
  if (!*link) pool->draining_end = link;
  pool->draining_bytes -= block->capacity;
  free_block(block);
}

void pool_sweep(Pool *pool) {
  for (Block **link = &pool->draining; *link;)
    if (history_has_ended(&(*link)->history))
      pool_forget_drained(pool, link);
    else
      link = &(*link)->next;
}

size_t pool_blocked_bytes(const Pool *pool) {
  size_t bytes = 0;
  for (size_t i = 0; i < SIZE_CLASSES; i++)
    for (const Block *block = pool->free[i]; block; block = block->next)
      if (history_awaits_external_event(&block->history)) bytes += block->capacity;
  return bytes;
}
