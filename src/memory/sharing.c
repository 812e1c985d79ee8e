#include "memory/sharing.h"

#include <stdlib.h>

static void release_storage(void *storage) {
  storage_release(storage);
}

static cl_int create(Host *host, Queue *queue, SharedHost *shared, Storage **slot) {
  cl_context context = queue->context->handle;
  cl_int status = CL_SUCCESS;
  shared->queue = cl.CreateCommandQueue(context, queue->device, 0, &status);
  if (status != CL_SUCCESS) return status;
  cl_mem mem = cl.CreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, host_bytes(host),
                               host->data, &status);
  if (status == CL_SUCCESS) {
    queue->runtime->stats.allocations++;
    status = storage_adopt(queue->context, mem, slot);
    cl.ReleaseMemObject(mem);
  }
  if (status != CL_SUCCESS) cl.ReleaseCommandQueue(shared->queue);
  return status;
}

void sharing_begin(lua_State *L, Host *host, Queue *queue, Storage **slot) {
  if (host->mapped && host->mapped->shared_host) {
    if (host->mapped->context != queue->context)
      fail(L, "buffer: this memory is already shared with another context");
    *slot = storage_retain(host->owner.data);
    return;
  }
  if (host->mapped || (host->owner.release != free && !host->is_shared))
    fail(L, "buffer: mapped or pinned memory is the driver's already, and cannot be shared");
  if ((uintptr_t)host->data % HOST_ALIGNMENT != 0)
    fail(L, "buffer: shared memory must start at a multiple of %d bytes", HOST_ALIGNMENT);
  host_wait(L, host, WRITE);
  SharedHost *shared = calloc(1, sizeof *shared);
  cl_int status = shared ? create(host, queue, shared, slot) : CL_OUT_OF_HOST_MEMORY;
  if (status == CL_SUCCESS) {
    shared->data = host->data;
    shared->owner = host->owner;
    host->owner = (Deleter){release_storage, storage_retain(*slot)};
    host->mapped = (*slot)->block;
    host->mapped->shared_host = shared;
  } else {
    free(shared);
  }
  check_status(L, status, "share the host memory");
}
