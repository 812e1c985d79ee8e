#include "runtime/cancel.h"

#include "base/quirks.h"
#include "runtime/command.h"
#include "runtime/throttle.h"

enum { CANCELLED = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST };

/* PoCL passes a failure on by recursion, one level for each command in a chain. */
enum { LEAST_STACK = 1 << 20, STACK_PER_COMMAND = 1024 };

/* Not every driver reports the commands that it cancels, so they are marked here. */
static size_t mark_cancelled(const Fence *user_event) {
  size_t count = 0;
  for (Queue *queue = user_event->runtime->queues; queue; queue = queue->next) {
    if (queue->open && event_set_has(queue->open->external_events, user_event)) queue_flush(queue);
    for (Fence *fence = queue->first; fence; fence = fence->next) {
      if (!event_set_has(fence->external_events, user_event)) continue;
      fence->failure = CANCELLED;
      count++;
    }
  }
  return count;
}

/* In PoCL, a command that ends at the moment of the failure can start a cancelled one. */
static void wait_for_other_work(const Fence *user_event) {
  for (Queue *queue = user_event->runtime->queues; queue; queue = queue->next) {
    if (queue->context->handle != user_event->context || queue_flush(queue) != CL_SUCCESS) continue;
    for (Fence *fence = queue->first; fence; fence = fence->next)
      if (!fence_awaits_external_event(fence) && !throttle_wait(fence)) break;
  }
}

/* Once its last command has failed, PoCL's in-order queue forgets those that still wait for
   another user event, and would let new commands pass them. */
static void restore_order(Queue *queue) {
  if (!queue->in_order || !queue->last || queue->last->failure == CL_SUCCESS) return;
  Fence *survivor = NULL;
  for (Fence *fence = queue->first; fence; fence = fence->next)
    if (fence->failure == CL_SUCCESS && !fence->done) survivor = fence;
  if (survivor) command_barrier_after(queue, survivor);
}

/* PoCL cancels all that follows a failed command. Other drivers cancel only the commands whose wait
   lists name it, which could run half of a primitive on the other half's garbage. Intel's CPU
   runtime also crashes if it cancels a command twice, or one on an out-of-order queue. None of that
   can happen on a single in-order queue behind a single user_event. */
static bool driver_can_cancel(const Fence *user_event) {
  const Queue *holder = NULL;
  bool is_simple = true;
  for (const Queue *queue = user_event->runtime->queues; queue; queue = queue->next)
    for (const Fence *fence = queue->first; fence; fence = fence->next) {
      if (!event_set_has(fence->external_events, user_event)) continue;
      is_simple &= queue->in_order && (!holder || holder == queue) &&
                   event_set_count(fence->external_events) == 1;
      holder = queue;
    }
  return is_simple || device_has_quirk(holder->device, QUIRK_CANCELS_ALL_DEPENDENTS);
}

typedef struct {
  cl_event event;
  cl_int status;
} Failing;

static void *fail_in_driver(void *data) {
  Failing *failing = data;
  failing->status = cl.SetUserEventStatus(failing->event, CANCELLED);
  return NULL;
}

cl_int cancel_user_event(Fence *user_event) {
  size_t count = fence_poll(user_event) ? 0 : mark_cancelled(user_event);
  if (count == 0) return fence_end_user_event(user_event, CANCELLED);
  if (!driver_can_cancel(user_event)) {
    /* The work runs, but is still reported as failed. */
    user_event->failure = CANCELLED;
    return fence_end_user_event(user_event, CL_COMPLETE);
  }
  wait_for_other_work(user_event);
  /* PoCL 3.1 leaks what cancelled work holds, and then aborts when the context is freed. */
  cl.RetainContext(user_event->context);
  Failing failing = {user_event->event, CL_OUT_OF_HOST_MEMORY};
  OsThread thread;
  if (os_thread_start(&thread, fail_in_driver, &failing, LEAST_STACK + count * STACK_PER_COMMAND))
    os_thread_join(thread);
  if (failing.status != CL_SUCCESS) return failing.status;
  fence_mark_done(user_event, CANCELLED);
  for (Queue *queue = user_event->runtime->queues; queue; queue = queue->next) restore_order(queue);
  return fence_end_user_event(user_event, CANCELLED);
}
