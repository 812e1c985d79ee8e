#include "runtime/throttle.h"

enum { MOST_DRAINING_BYTES = 64 << 20 };

/* Other code that has a queue's handle may be holding the queue up with a user event of its own.
   Then a wait is given up after this time, and made in full only after this many commands. */
enum { PATIENCE_SECONDS = 2, POLL_MICROSECONDS = 20, MOST_UNWAITED_COMMANDS = 4096 };

static bool wait_a_while(Fence *fence) {
  if (fence->is_overdue || queue_flush(fence->queue) != CL_SUCCESS) return false;
  const double deadline = os_seconds() + PATIENCE_SECONDS;
  while (!fence_poll(fence) && os_seconds() < deadline) os_sleep(POLL_MICROSECONDS);
  fence->is_overdue = !fence->done;
  return fence->done;
}

bool throttle_wait(Fence *fence) {
  if (fence_poll(fence)) return true;
  if (fence_awaits_external_event(fence)) return false;
  if (fence->runtime->has_shared_queues) return wait_a_while(fence);
  return queue_wait_for(fence) == CL_SUCCESS;
}

/* Gives whether the submitted batch has ended, and so whether `next` can take its place. */
static bool wait_for_submitted(Queue *queue, Batch *next) {
  if (!queue->submitted || fence_poll(queue->submitted->end)) return true;
  Fence *end = queue->submitted->end;
  queue->unwaited_commands += next->commands;
  bool must_wait =
      queue->unwaited_commands >= MOST_UNWAITED_COMMANDS && !queue->runtime->user_events;
  if (!(must_wait ? queue_wait_for(end) == CL_SUCCESS : throttle_wait(end))) return false;
  if (queue->in_order) next->start = os_seconds();
  return true;
}

static void submit_batch(Queue *queue) {
  Batch *batch = queue->filling;
  queue->filling = NULL;
  /* Out of order, only a marker ends after all the commands. */
  bool has_end = (queue->in_order || queue_open_fence(queue)) && queue_flush(queue) == CL_SUCCESS;
  fence_assign(&batch->end, has_end ? queue->last : NULL);
  if (batch->end && wait_for_submitted(queue, batch)) {
    queue_retire(queue, false);
    batch_drop(&queue->submitted, true);
    queue->submitted = batch;
    queue->unwaited_commands = 0;
  } else {
    batch_drop(&batch, false);
  }
}

void throttle_command(Queue *queue, const Cost *cost) {
  if (!queue->filling) queue->filling = batch_new();
  if (!queue->filling) return;
  batch_add(queue->filling, cost);
  if (batch_is_full(queue->filling)) submit_batch(queue);
}

static bool cannot_wait(Fence *fence) {
  return !throttle_wait(fence);
}

static void limit_draining(Pool *pool, size_t most) {
  for (Block **link = &pool->draining; *link;) {
    const History *history = &(*link)->history;
    bool is_over = pool->draining_bytes > most;
    if (is_over ? !history_any(history, cannot_wait) : history_has_ended(history))
      pool_forget_drained(pool, link);
    else if (is_over && !pool->runtime->has_shared_queues)
      link = &(*link)->next;
    else
      break;
  }
}

void throttle_memory(Pool *pool) {
  limit_draining(pool, MOST_DRAINING_BYTES);
}

void throttle_free_memory(Pool *pool) {
  limit_draining(pool, 0);
}
