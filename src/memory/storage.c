#include "memory/storage.h"

#include <stdlib.h>

#include "memory/collector.h"
#include "memory/transfer.h"
#include "runtime/throttle.h"

/* A moved snapshot keeps its place modulo this, so kernels chosen for its alignment still fit. */
enum { SNAPSHOT_ALIGNMENT = 256 };

/* The cost of checking a snapshot, and of one more copy command, in bytes copied. */
enum { VISIT_COST = 64, COMMAND_COST = 32 * 1024 };

static cl_int block_new(Queue *queue, size_t size, Block **result) {
  Pool *pool = &queue->context->pool;
  cl_int status = CL_SUCCESS;
  *result = pool_reuse(pool, size, queue->in_order ? queue : NULL);
  if (!*result) {
    pool_make_room(pool, size);
    throttle_memory(pool);
    status = pool_allocate(pool, size, result);
  }
  if (status == CL_SUCCESS) (*result)->context = context_retain(queue->context);
  return status;
}

static bool cannot_wait(Fence *fence) {
  return queue_wait_for(fence) != CL_SUCCESS;
}

void block_release(Block *block) {
  if (!block || --block->refs > 0) return;
  Context *context = block->context;
  /* Queued work does not keep the host's memory or shared virtual memory alive, so that leaks if
     the work cannot be waited for. */
  SharedHost *shared = block->shared_host;
  bool has_ended = (block->svm || shared) && !history_any(&block->history, cannot_wait);
  void *svm = has_ended ? block->svm : NULL;
  Block *parent = block->parent;
  queue_release(block->application_queue);
  pool_give_back(&context->pool, block);
  if (svm) cl.SVMFree(context->handle, svm);
  if (shared) cl.ReleaseCommandQueue(shared->queue);
  if (shared && has_ended && shared->owner.release) shared->owner.release(shared->owner.data);
  free(shared);
  block_release(parent);
  context_release(context);
}

Storage *storage_of_block(Block *block) {
  Storage *storage = malloc(sizeof *storage);
  if (!storage) return NULL;
  *storage = (Storage){.refs = 1, .block = block};
  block->refs++;
  return storage;
}

cl_int storage_try_create(Queue *queue, size_t size, Storage **slot) {
  Block *block = NULL;
  cl_int status = block_new(queue, size, &block);
  if (status != CL_SUCCESS) return status;
  *slot = storage_of_block(block);
  block_release(block);
  return *slot ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

void storage_create(lua_State *L, Queue *queue, size_t size, Storage **slot) {
  size_t largest = queue->context->pool.largest;
  if (size > largest)
    fail(L, "cannot allocate %zu bytes: the device's largest allocation is %zu bytes (%s)", size,
         largest, status_name(CL_INVALID_BUFFER_SIZE));
  memory_make_room(L, queue, size);
  cl_int status;
  WITH_RECOVERY(L, status, storage_try_create(queue, size, slot));
  if (status != CL_SUCCESS)
    check_status(L, status, lua_pushfstring(L, "allocate %I bytes of memory", (lua_Integer)size));
}

Storage *storage_retain(Storage *storage) {
  storage->refs++;
  return storage;
}

void storage_release(Storage *storage) {
  if (!storage || --storage->refs > 0) return;
  if (storage->link) *storage->link = storage->next;
  if (storage->next) storage->next->link = storage->link;
  block_release(storage->block);
  free(storage);
}

void storage_expose(Storage *storage) {
  if (storage->link) return;
  storage->block->exposed = true;
  storage->block->history.contents = VALUES; /* Other code may write it. */
  storage->link = &storage->block->context->runtime->exposed;
  storage->next = *storage->link;
  if (storage->next) storage->next->link = &storage->next;
  *storage->link = storage;
}

void storage_share_with_application(Storage *storage, Queue *queue) {
  Queue *former = storage->block->application_queue;
  storage->block->application_queue = queue_retain(queue);
  queue_release(former);
}

Storage *storage_of_handle(const Runtime *runtime, cl_mem mem) {
  Storage *known = runtime->exposed;
  while (known && known->block->mem != mem) known = known->next;
  return known;
}

cl_int storage_adopt(Context *context, cl_mem mem, Storage **slot) {
  Storage *known = storage_of_handle(context->runtime, mem);
  if (known) {
    *slot = storage_retain(known);
    return CL_SUCCESS;
  }
  size_t size = 0;
  Block *block = NULL;
  throttle_memory(&context->pool);
  cl_int status = cl.GetMemObjectInfo(mem, CL_MEM_SIZE, sizeof size, &size, NULL);
  if (status == CL_SUCCESS) status = cl.RetainMemObject(mem);
  if (status == CL_SUCCESS) status = pool_adopt(&context->pool, mem, size, &block);
  if (status != CL_SUCCESS) return status;
  block->context = context_retain(context);
  block->exposed = true;
  *slot = storage_of_block(block);
  block_release(block);
  if (*slot) storage_expose(*slot);
  return *slot ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

bool storage_is_shared(const Storage *storage) {
  return storage->maps > 0 || storage->block->exposed;
}

void snapshot_take(Snapshot *snapshot, Block *block, Span span) {
  *snapshot = (Snapshot){block, span, 0, block->snapshots, &block->snapshots};
  if (snapshot->next) snapshot->next->link = &snapshot->next;
  block->snapshots = snapshot;
  block->refs++;
}

void snapshot_release(Snapshot *snapshot) {
  if (!snapshot->block) return;
  *snapshot->link = snapshot->next;
  if (snapshot->next) snapshot->next->link = snapshot->link;
  block_release(snapshot->block);
  snapshot->block = NULL;
}

static cl_int copy_of(Block *block, Queue *queue, Span span, Block **copy) {
  cl_int status = block_new(queue, span.end - span.begin, copy);
  if (status != CL_SUCCESS) return status;
  status = transfer_copy(queue, *copy, 0, block, span.begin, span.end - span.begin, NULL);
  if (status != CL_SUCCESS) block_release(*copy);
  return status;
}

static cl_int move_snapshot(Snapshot *snapshot, Queue *queue) {
  Span span = snapshot->span;
  size_t shift = span.begin - span.begin % SNAPSHOT_ALIGNMENT;
  Block *copy = NULL;
  cl_int status = copy_of(snapshot->block, queue, (Span){shift, span.end}, &copy);
  if (status != CL_SUCCESS) return status;
  snapshot_release(snapshot);
  snapshot_take(snapshot, copy, span);
  snapshot->shift = shift;
  block_release(copy);
  return CL_SUCCESS;
}

/* Updating one row of a large matrix from another should copy that row, not the matrix. */
static bool snapshots_move_cheaper(const Block *block, Span span) {
  size_t cost = 0;
  for (const Snapshot *snapshot = block->snapshots; snapshot; snapshot = snapshot->next) {
    cost += VISIT_COST;
    if (spans_overlap(snapshot->span, span))
      cost += COMMAND_COST + snapshot->span.end - snapshot->span.begin;
    if (cost > block->size) return false;
  }
  return true;
}

cl_int storage_detach(Storage *storage, Queue *queue, Span span, bool overwrites) {
  Block *block = storage->block, *fresh = NULL;
  if (!block->snapshots) return CL_SUCCESS;
  bool keeps_nothing = overwrites && span.begin == 0 && span.end == block->size;
  cl_int status = CL_SUCCESS;
  if (storage_is_shared(storage) || (!keeps_nothing && snapshots_move_cheaper(block, span))) {
    for (Snapshot *each = block->snapshots, *next; each && status == CL_SUCCESS; each = next) {
      next = each->next;
      if (spans_overlap(each->span, span)) status = move_snapshot(each, queue);
    }
    return status;
  }
  status = keeps_nothing ? block_new(queue, block->size, &fresh)
                         : copy_of(block, queue, (Span){0, block->size}, &fresh);
  if (status != CL_SUCCESS) return status;
  storage->block = fresh;
  block_release(block);
  return CL_SUCCESS;
}

void storage_make_room_to_detach(lua_State *L, const Storage *storage, Queue *queue) {
  if (storage->block->snapshots) memory_make_room(L, queue, storage->block->size);
}

void storage_prepare_write(lua_State *L, Storage *storage, Queue *queue, Span span,
                           bool overwrites) {
  storage_make_room_to_detach(L, storage, queue);
  cl_int status;
  WITH_RECOVERY(L, status, storage_detach(storage, queue, span, overwrites));
  check_status(L, status, "keep the old values for the expressions that read them");
}
