#include "memory/mapping.h"

#include <stdlib.h>
#include <string.h>

#include "memory/collector.h"
#include "runtime/queue_object.h"

typedef struct {
  Queue *queue;
  Storage *storage;
  void *data;
} Mapping;

static void unmap(void *data) {
  Mapping *mapping = data;
  Block *block = mapping->storage->block;
  if (mapping->data) {
    Command command;
    command_begin(&command, mapping->queue, "unmap", NULL);
    command_use(&command, block, WRITE);
    cl_int status = command_ready(&command);
    if (status == CL_SUCCESS)
      status = cl.EnqueueUnmapMemObject(mapping->queue->handle, block->mem, mapping->data,
                                        COMMAND_EVENTS(command));
    command_end(&command, status);
  }
  mapping->storage->maps--;
  storage_release(mapping->storage);
  queue_release(mapping->queue);
  free(mapping);
}

Host *mapping_new(lua_State *L, Queue *queue, Storage *storage, const DType *dtype, Access access) {
  Host *host = host_new_empty(L, dtype);
  Mapping *mapping = malloc(sizeof *mapping);
  if (!mapping) fail(L, "not enough memory");
  *mapping = (Mapping){queue_retain(queue), storage_retain(storage), NULL};
  storage->maps++;
  host->owner = (Deleter){unmap, mapping};
  host->mapped = storage->block;
  host->is_read_only = access == READ;
  return host;
}

void mapping_set_data(Host *host, void *data, size_t size) {
  host->data = ((Mapping *)host->owner.data)->data = data;
  host->count = size / host->dtype->size;
}

/* It holds a cl_command_queue and no Queue, since a Deleter frees it. */
typedef struct {
  Runtime *runtime;
  cl_command_queue queue;
  cl_mem mem;
  void *data;
} Pinned;

static void unpin(void *data) {
  Pinned *pinned = data;
  if (pinned->data)
    cl.EnqueueUnmapMemObject(pinned->queue, pinned->mem, pinned->data, 0, NULL, NULL);
  if (pinned->mem) cl.ReleaseMemObject(pinned->mem);
  if (pinned->queue) cl.ReleaseCommandQueue(pinned->queue);
  pinned->runtime->stats.objects--;
  free(pinned);
}

/* (queue, dtype, count, host to copy or nil). Mapping blocks, so it gets a queue of its own. */
static int l_pinned(lua_State *L) {
  Queue *queue = queue_check(L, 1);
  const DType *dtype = dtype_check(L, 2);
  size_t count = check_size(L, 3, "a count");
  const Host *contents = host_test(L, 4);
  shape_check_size(L, &(Shape){1, {(int64_t)count}}, dtype);
  size_t size = count * dtype->size;
  luaL_argcheck(L, size > 0 && (!contents || host_bytes(contents) == size), 3, "wrong size");
  memory_make_room(L, NULL, size);
  Host *host = host_new_empty(L, dtype);
  Pinned *pinned = malloc(sizeof *pinned);
  if (!pinned) fail(L, "not enough memory");
  *pinned = (Pinned){.runtime = queue->runtime};
  queue->runtime->stats.objects++;
  host->owner = (Deleter){unpin, pinned};
  cl_int status = size > queue->context->pool.largest ? CL_INVALID_BUFFER_SIZE : CL_SUCCESS;
  cl_context context = queue->context->handle;
  if (status == CL_SUCCESS)
    pinned->queue = cl.CreateCommandQueue(context, queue->device, 0, &status);
  if (status == CL_SUCCESS)
    pinned->mem = cl.CreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, size, NULL, &status);
  if (status == CL_SUCCESS)
    pinned->data = cl.EnqueueMapBuffer(pinned->queue, pinned->mem, CL_TRUE, mapping_flags(WRITE), 0,
                                       size, 0, NULL, NULL, &status);
  if (status != CL_SUCCESS || !pinned->data)
    fail(L, "cannot pin %zu bytes of host memory (%s)", size, status_name(status));
  queue->runtime->stats.allocations++;
  host->data =
      contents ? memcpy(pinned->data, contents->data, size) : memset(pinned->data, 0, size);
  host->count = count;
  host->counted = size;
  count_live_bytes(host->runtime, size, 0);
  return 1;
}

void mapping_open(lua_State *L) {
  lua_pushcfunction(L, l_pinned);
  lua_setfield(L, -2, "pinned");
}
