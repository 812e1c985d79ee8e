#include "runtime/cancel.h"

#include "base/quirks.h"
#include "runtime/command.h"
#include "runtime/throttle.h"

enum { CANCELLED = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST };

/* The failure is passed on in a thread with a large stack. See QUIRK_CANCELS_BY_RECURSION. */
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

/* No other command may end at the moment of the failure. See QUIRK_STARTS_CANCELLED_COMMAND. */
static void wait_for_other_work(const Fence *user_event) {
  for (Queue *queue = user_event->runtime->queues; queue; queue = queue->next) {
    if (queue->context->handle != user_event->context || queue_flush(queue) != CL_SUCCESS) continue;
    for (Fence *fence = queue->first; fence; fence = fence->next)
      if (!fence_awaits_external_event(fence) && !throttle_wait(fence)) break;
  }
}

/* New commands must stay behind those that still wait for another user event. See
   QUIRK_LOSES_ORDER_AFTER_FAILURE. */
static void restore_order(Queue *queue) {
  if (!queue->in_order || !queue->last || queue->last->failure == CL_SUCCESS) return;
  Fence *survivor = NULL;
  for (Fence *fence = queue->first; fence; fence = fence->next)
    if (fence->failure == CL_SUCCESS && !fence->done) survivor = fence;
  if (survivor) command_barrier_after(queue, survivor);
}

/* A driver without QUIRK_CANCELS_ALL_DEPENDENTS could cancel half of a primitive, and run the other
   half on garbage. It may also have QUIRK_CRASHES_CANCELLING_TWICE. Neither matters on a single
   in-order queue behind a single user event. */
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

/* Freeing the context would abort on some drivers, so there it is never freed. */
static void keep_context_if_leaked(const Fence *user_event) {
  for (const Queue *queue = user_event->runtime->queues; queue; queue = queue->next)
    if (queue->context->handle == user_event->context &&
        device_has_quirk(queue->device, QUIRK_LEAKS_CANCELLED_WORK)) {
      cl.RetainContext(user_event->context);
      return;
    }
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
  keep_context_if_leaked(user_event);
  Failing failing = {user_event->event, CL_OUT_OF_HOST_MEMORY};
  OsThread thread;
  if (os_thread_start(&thread, fail_in_driver, &failing, LEAST_STACK + count * STACK_PER_COMMAND))
    os_thread_join(thread);
  if (failing.status != CL_SUCCESS) return failing.status;
  fence_mark_done(user_event, CANCELLED);
  for (Queue *queue = user_event->runtime->queues; queue; queue = queue->next) restore_order(queue);
  return fence_end_user_event(user_event, CANCELLED);
}
