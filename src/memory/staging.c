#include "memory/staging.h"

#include <string.h>

enum { PIECE = 2 << 20, WORTHWHILE = 4 * PIECE };
enum { MOST_WORKERS = 4, LEAST_PIECES_EACH = 4, STAGED = 2 * MOST_WORKERS * PIECE };

static bool helps(const Command *command, size_t size, Access access) {
  const Queue *queue = command->queue;
  const Request *request = &command->request;
  bool is_cpu = queue->context->pool.flags & CL_MEM_ALLOC_HOST_PTR;
  if (size < WORTHWHILE || is_cpu || request->is_pinned || !queue->in_order) return false;
  /* An event that is timed must cover the whole transfer. */
  if (queue->is_profiling || queue->runtime->profiler) return false;
  bool may_wait = request->blocking || (access == WRITE && !request->event);
  return may_wait && command->wait_count == 0 && !command->external_events &&
         !queue->runtime->user_events;
}

static char *pieces_of(Queue *queue) {
  Context *context = queue->context;
  if (context->staging) return context->staged;
  cl_int status = CL_SUCCESS;
  context->staging = cl.CreateBuffer(context->handle, CL_MEM_ALLOC_HOST_PTR, STAGED, NULL, &status);
  if (status != CL_SUCCESS) return NULL;
  context->staged =
      cl.EnqueueMapBuffer(queue->handle, context->staging, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                          STAGED, 0, NULL, NULL, &status);
  return context->staged;
}

/* One thread's share of a transfer: `count` pieces from `data`, through two pinned buffers. */
typedef struct {
  cl_command_queue queue;
  cl_mem mem;
  size_t offset, count;
  char *data, *pieces;
  OsMutex *driver_lock; /* Not every driver takes calls from several threads. */
  Access access;
  bool has_succeeded;
} Worker;

static bool wait_for_piece(const Worker *worker, cl_event *event) {
  if (!*event) return true;
  os_lock(worker->driver_lock);
  bool has_succeeded = cl.WaitForEvents(1, event) == CL_SUCCESS;
  cl.ReleaseEvent(*event);
  os_unlock(worker->driver_lock);
  *event = NULL;
  return has_succeeded;
}

static bool send_piece(const Worker *worker, size_t number, char *piece, cl_event *event) {
  size_t offset = worker->offset + number * PIECE;
  os_lock(worker->driver_lock);
  cl_int status = worker->access == WRITE
                      ? cl.EnqueueWriteBuffer(worker->queue, worker->mem, CL_FALSE, offset, PIECE,
                                              piece, 0, NULL, event)
                      : cl.EnqueueReadBuffer(worker->queue, worker->mem, CL_FALSE, offset, PIECE,
                                             piece, 0, NULL, event);
  if (status == CL_SUCCESS) status = cl.Flush(worker->queue);
  os_unlock(worker->driver_lock);
  return status == CL_SUCCESS;
}

static void *run_worker(void *self) {
  Worker *worker = self;
  cl_event moving[2] = {NULL, NULL};
  bool has_succeeded = true, is_write = worker->access == WRITE;
  for (size_t k = 0; k < worker->count + 2; k++) {
    char *piece = worker->pieces + k % 2 * PIECE;
    has_succeeded &= wait_for_piece(worker, &moving[k % 2]);
    if (!is_write && k >= 2 && has_succeeded) memcpy(worker->data + (k - 2) * PIECE, piece, PIECE);
    if (k >= worker->count || !has_succeeded) continue;
    if (is_write) memcpy(piece, worker->data + k * PIECE, PIECE);
    has_succeeded = send_piece(worker, k, piece, &moving[k % 2]);
  }
  worker->has_succeeded = has_succeeded;
  return NULL;
}

static size_t worker_count_for(size_t count) {
  long cores = os_core_count();
  size_t workers = 1;
  while (workers < MOST_WORKERS && (long)workers < cores &&
         (workers + 1) * LEAST_PIECES_EACH <= count)
    workers++;
  return workers;
}

size_t staging_move(const Command *command, cl_mem mem, size_t offset, size_t size, char *data,
                    Access access) {
  char *pieces = helps(command, size, access) ? pieces_of(command->queue) : NULL;
  if (!pieces) return 0;
  size_t count = (size - 1) / PIECE, worker_count = worker_count_for(count);
  Worker workers[MOST_WORKERS];
  OsMutex driver_lock = OS_MUTEX_INITIALIZER;
  OsThread threads[MOST_WORKERS];
  bool has_thread[MOST_WORKERS], has_succeeded = true;
  for (size_t k = 0; k < worker_count; k++) {
    size_t first = count * k / worker_count;
    workers[k] = (Worker){.queue = command->queue->handle,
                          .mem = mem,
                          .offset = offset + first * PIECE,
                          .count = count * (k + 1) / worker_count - first,
                          .data = data + first * PIECE,
                          .pieces = pieces + 2 * k * PIECE,
                          .access = access,
                          .driver_lock = &driver_lock};
    has_thread[k] = k > 0 && os_thread_start(&threads[k], run_worker, &workers[k], 0);
  }
  for (size_t k = 0; k < worker_count; k++) {
    if (has_thread[k])
      os_thread_join(threads[k]);
    else
      run_worker(&workers[k]);
    has_succeeded &= workers[k].has_succeeded;
  }
  /* After a failure, the command moves everything itself and reports what is wrong. */
  return has_succeeded ? count * PIECE : 0;
}
