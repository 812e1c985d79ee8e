#include "memory/staging.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { PIECE = 2 << 20, WORTHWHILE = 4 * PIECE };
enum { MOST_LANES = 4, LANE_PIECES = 4, STAGED = 2 * MOST_LANES * PIECE };

static bool helps(const Command *command, size_t size, Access access) {
  const Queue *queue = command->queue;
  const Request *request = &command->request;
  bool is_cpu = queue->context->pool.flags & CL_MEM_ALLOC_HOST_PTR;
  if (size < WORTHWHILE || is_cpu || request->is_pinned || !queue->in_order) return false;
  /* An event that is timed must cover the whole transfer. */
  if (queue->is_profiling || queue->state->recording) return false;
  bool may_wait = request->blocking || (access == WRITE && !request->event);
  return may_wait && command->wait_count == 0 && !command->gates && !queue->state->user_events;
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

/* One thread's share of a transfer: `count` pieces from `data`, through its own two. */
typedef struct {
  cl_command_queue queue;
  cl_mem mem;
  size_t offset, count;
  char *data, *pieces;
  pthread_mutex_t *turn; /* at the driver: not all of them take calls from several threads */
  Access access;
  bool has_worked;
} Lane;

static bool settle(const Lane *lane, cl_event *event) {
  if (!*event) return true;
  pthread_mutex_lock(lane->turn);
  bool has_worked = cl.WaitForEvents(1, event) == CL_SUCCESS;
  cl.ReleaseEvent(*event);
  pthread_mutex_unlock(lane->turn);
  *event = NULL;
  return has_worked;
}

static bool send_piece(const Lane *lane, size_t number, char *piece, cl_event *event) {
  size_t offset = lane->offset + number * PIECE;
  pthread_mutex_lock(lane->turn);
  cl_int status = lane->access == WRITE
                      ? cl.EnqueueWriteBuffer(lane->queue, lane->mem, CL_FALSE, offset, PIECE,
                                              piece, 0, NULL, event)
                      : cl.EnqueueReadBuffer(lane->queue, lane->mem, CL_FALSE, offset, PIECE, piece,
                                             0, NULL, event);
  if (status == CL_SUCCESS) status = cl.Flush(lane->queue);
  pthread_mutex_unlock(lane->turn);
  return status == CL_SUCCESS;
}

static void *move_lane(void *self) {
  Lane *lane = self;
  cl_event moving[2] = {NULL, NULL};
  bool has_worked = true, is_write = lane->access == WRITE;
  for (size_t k = 0; k < lane->count + 2; k++) {
    char *piece = lane->pieces + k % 2 * PIECE;
    has_worked &= settle(lane, &moving[k % 2]);
    if (!is_write && k >= 2 && has_worked) memcpy(lane->data + (k - 2) * PIECE, piece, PIECE);
    if (k >= lane->count || !has_worked) continue;
    if (is_write) memcpy(piece, lane->data + k * PIECE, PIECE);
    has_worked = send_piece(lane, k, piece, &moving[k % 2]);
  }
  lane->has_worked = has_worked;
  return NULL;
}

static size_t lanes_for(size_t count) {
  long cores = sysconf(_SC_NPROCESSORS_ONLN);
  size_t lanes = 1;
  while (lanes < MOST_LANES && (long)lanes < cores && (lanes + 1) * LANE_PIECES <= count) lanes++;
  return lanes;
}

size_t staging_move(const Command *command, cl_mem mem, size_t offset, size_t size, char *data,
                    Access access) {
  char *pieces = helps(command, size, access) ? pieces_of(command->queue) : NULL;
  if (!pieces) return 0;
  size_t count = (size - 1) / PIECE, lane_count = lanes_for(count);
  Lane lanes[MOST_LANES];
  pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
  pthread_t threads[MOST_LANES];
  bool is_apart[MOST_LANES], has_worked = true;
  for (size_t k = 0; k < lane_count; k++) {
    size_t first = count * k / lane_count;
    lanes[k] = (Lane){.queue = command->queue->handle,
                      .mem = mem,
                      .offset = offset + first * PIECE,
                      .count = count * (k + 1) / lane_count - first,
                      .data = data + first * PIECE,
                      .pieces = pieces + 2 * k * PIECE,
                      .access = access,
                      .turn = &turn};
    is_apart[k] = k > 0 && process_start_thread(&threads[k], move_lane, &lanes[k]);
  }
  for (size_t k = 0; k < lane_count; k++) {
    if (is_apart[k])
      pthread_join(threads[k], NULL);
    else
      move_lane(&lanes[k]);
    has_worked &= lanes[k].has_worked;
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
