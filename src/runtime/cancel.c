#include "runtime/cancel.h"

#include <string.h>

#include "runtime/command.h"
#include "runtime/throttle.h"

enum { CANCELLED = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST };

/* PoCL passes a failure on by recursion, one level for each command in a chain. */
enum { LEAST_STACK = 1 << 20, STACK_PER_COMMAND = 1024 };

/* Not every driver reports the commands that it cancels, so they are marked here. */
static size_t mark_cancelled(const Fence *gate) {
  size_t count = 0;
  for (Queue *queue = gate->state->queues; queue; queue = queue->next) {
    if (queue->open && gates_have(queue->open->gates, gate)) queue_seal(queue);
    for (Fence *fence = queue->first; fence; fence = fence->next) {
      if (!gates_have(fence->gates, gate)) continue;
      fence->failure = CANCELLED;
      count++;
    }
  }
  return count;
}

/* In PoCL, a command that ends at the moment of the failure can start a cancelled one. */
static void wait_for_other_work(const Fence *gate) {
  for (Queue *queue = gate->state->queues; queue; queue = queue->next) {
    if (queue->context->handle != gate->context || queue_seal(queue) != CL_SUCCESS) continue;
    for (Fence *fence = queue->first; fence; fence = fence->next)
      if (!fence_is_gated(fence) && !throttle_wait(fence)) break;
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

static bool is_pocl(cl_device_id device) {
  char name[256] = "";
  cl_platform_id platform = NULL;
  cl.GetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
  cl.GetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
  return strcmp(name, "Portable Computing Language") == 0;
}

/* PoCL cancels all that follows a failed command. Other drivers cancel only the commands whose wait
   lists name it, which could run half of a primitive on the other half's garbage. Intel's CPU
   runtime also crashes if it cancels a command twice, or one on an out-of-order queue. None of that
   can happen on a single in-order queue behind a single gate. */
static bool driver_can_cancel(const Fence *gate) {
  const Queue *holder = NULL;
  bool is_simple = true;
  for (const Queue *queue = gate->state->queues; queue; queue = queue->next)
    for (const Fence *fence = queue->first; fence; fence = fence->next) {
      if (!gates_have(fence->gates, gate)) continue;
      is_simple &=
          queue->in_order && (!holder || holder == queue) && gates_count(fence->gates) == 1;
      holder = queue;
    }
  return is_simple || is_pocl(holder->device);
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

cl_int cancel_user_event(Fence *gate) {
  size_t count = fence_poll(gate) ? 0 : mark_cancelled(gate);
  if (count == 0) return fence_end_user_event(gate, CANCELLED);
  if (!driver_can_cancel(gate)) {
    /* The work runs, but is still reported as failed. */
    gate->failure = CANCELLED;
    return fence_end_user_event(gate, CL_COMPLETE);
  }
  wait_for_other_work(gate);
  /* PoCL 3.1 leaks what cancelled work holds, and then aborts when the context is freed. */
  cl.RetainContext(gate->context);
  Failing failing = {gate->event, CL_OUT_OF_HOST_MEMORY};
  pthread_t thread;
  if (process_start_thread_with_stack(&thread, fail_in_driver, &failing,
                                      LEAST_STACK + count * STACK_PER_COMMAND))
    pthread_join(thread, NULL);
  if (failing.status != CL_SUCCESS) return failing.status;
  fence_mark_done(gate, CANCELLED);
  for (Queue *queue = gate->state->queues; queue; queue = queue->next) restore_order(queue);
  return fence_end_user_event(gate, CANCELLED);
}
