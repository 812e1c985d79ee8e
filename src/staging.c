#include "staging.h"

#include <string.h>

enum { PIECE = 2 << 20, WORTHWHILE = 4 * PIECE };

static bool helps(const Command *command, size_t size, Access access) {
  const Queue *queue = command->queue;
  const Request *request = &command->request;
  bool is_cpu = queue->context->pool.flags & CL_MEM_ALLOC_HOST_PTR;
  if (size < WORTHWHILE || is_cpu || request->is_pinned || !queue->in_order) return false;
  /* An event that is timed must cover the whole transfer. */
  if (queue->is_profiling || queue->state->recording) return false;
  bool may_wait = request->blocking || (access == WRITE && !request->event);
  return may_wait && command->wait_count == 0 && !queue->state->user_events;
}

static char *pieces_of(Queue *queue) {
  Context *context = queue->context;
  if (context->staging) return context->staged;
  cl_int status = CL_SUCCESS;
  context->staging =
      cl.CreateBuffer(context->handle, CL_MEM_ALLOC_HOST_PTR, 2 * (size_t)PIECE, NULL, &status);
  if (status != CL_SUCCESS) return NULL;
  context->staged =
      cl.EnqueueMapBuffer(queue->handle, context->staging, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                          2 * (size_t)PIECE, 0, NULL, NULL, &status);
  return context->staged;
}

static bool settle(cl_event *event) {
  if (!*event) return true;
  bool has_worked = cl.WaitForEvents(1, event) == CL_SUCCESS;
  cl.ReleaseEvent(*event);
  *event = NULL;
  return has_worked;
}

size_t staging_move(const Command *command, cl_mem mem, size_t offset, size_t size, char *data,
                    Access access) {
  char *pieces = helps(command, size, access) ? pieces_of(command->queue) : NULL;
  if (!pieces) return 0;
  cl_command_queue queue = command->queue->handle;
  cl_event moving[2] = {NULL, NULL};
  size_t count = (size - 1) / PIECE;
  bool has_worked = true;
  for (size_t k = 0; k < count + 2; k++) {
    char *piece = pieces + k % 2 * PIECE;
    has_worked &= settle(&moving[k % 2]);
    if (access == READ && k >= 2 && has_worked) memcpy(data + (k - 2) * PIECE, piece, PIECE);
    if (k >= count || !has_worked) continue;
    if (access == WRITE) memcpy(piece, data + k * PIECE, PIECE);
    cl_int status = access == WRITE
                        ? cl.EnqueueWriteBuffer(queue, mem, CL_FALSE, offset + k * PIECE, PIECE,
                                                piece, 0, NULL, &moving[k % 2])
                        : cl.EnqueueReadBuffer(queue, mem, CL_FALSE, offset + k * PIECE, PIECE,
                                               piece, 0, NULL, &moving[k % 2]);
    has_worked = status == CL_SUCCESS && cl.Flush(queue) == CL_SUCCESS;
  }
  /* After a failure the command tries it all, and reports what is wrong. */
  return has_worked ? count * PIECE : 0;
}

void staging_free(Context *context) {
  if (!context->staging) return;
  cl_command_queue queue =
      context->staged ? cl.CreateCommandQueue(context->handle, context->devices[0], 0, NULL) : NULL;
  if (queue) {
    cl.EnqueueUnmapMemObject(queue, context->staging, context->staged, 0, NULL, NULL);
    cl.Finish(queue);
    cl.ReleaseCommandQueue(queue);
  }
  cl.ReleaseMemObject(context->staging);
}
