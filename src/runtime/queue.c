#include "runtime/queue.h"

#include <stdlib.h>
#include <string.h>

#include "base/notice.h"

Queue *queue_to_use(const DefaultQueue *default_queue) {
  Queue *current = default_queue->queue->runtime->current;
  bool follows = !default_queue->has_explicit_queue && current &&
                 current->context == default_queue->queue->context;
  return follows ? current : default_queue->queue;
}

Queue *queue_retain(Queue *queue) {
  queue->refs++;
  return queue;
}

void queue_track(Queue *queue, Fence *fence) {
  *(queue->last ? &queue->last->next : &queue->first) = fence_retain(fence);
  queue->before_last = queue->last;
  queue->last = fence;
}

void queue_keep_event(Queue *queue, cl_event event, EventSet *external_events) {
  Fence *fence = event_set_is_pending(external_events)
                     ? fence_new(queue->runtime, queue->context->handle)
                     : NULL;
  if (!fence) {
    cl.ReleaseEvent(event);
    return;
  }
  fence->queue = queue;
  fence_set_event(fence, event);
  fence_set_name(fence, "barrier");
  event_set_merge(&fence->external_events, external_events);
  queue_track(queue, fence);
  fence_release(fence);
}

Fence *queue_open_fence(Queue *queue) {
  if (!queue->open) queue->open = fence_new(queue->runtime, queue->context->handle);
  if (!queue->open) return NULL;
  queue->open->queue = queue;
  event_set_merge(&queue->open->external_events, queue->external_events);
  return queue->open;
}

static Fence *submitted_end(const Queue *queue) {
  return queue->submitted ? queue->submitted->end : NULL;
}

void queue_reopen_fence(Fence *fence) {
  Queue *queue = fence->queue;
  if (!queue || queue->refs == 0 || !queue->in_order || queue->open || queue->last != fence) return;
  if (fence->keep_alive.release || fence->external_events || fence->exposed ||
      submitted_end(queue) == fence)
    return;
  if (queue->first != fence && !queue->before_last) return;
  queue->last = queue->before_last;
  queue->before_last = NULL;
  *(queue->last ? &queue->last->next : &queue->first) = NULL;
  fence_release_event(fence);
  queue->open = fence;
}

static cl_int enqueue_marker(const Queue *queue, cl_event *event) {
  if (OFFERS(queue->context->version, 120, EnqueueMarkerWithWaitList))
    return cl.EnqueueMarkerWithWaitList(queue->handle, 0, NULL, event);
  return cl.EnqueueMarker ? cl.EnqueueMarker(queue->handle, event) : CL_INVALID_OPERATION;
}

cl_int queue_flush(Queue *queue) {
  if (queue->open) {
    cl_event event = NULL;
    cl_int status = enqueue_marker(queue, &event);
    if (status != CL_SUCCESS) return status;
    fence_set_event(queue->open, event);
    queue_track(queue, queue->open);
    fence_assign(&queue->open, NULL);
  }
  return cl.Flush(queue->handle);
}

static void note_failure(Queue *queue, Fence *fence, cl_int status) {
  if (status == CL_SUCCESS || queue->failure != CL_SUCCESS) return;
  /* It may have been reported already. See QUIRK_FINISH_FAILS_BEFORE_EVENT. */
  if (status == fence->failure && fence->is_reported) return;
  fence->is_reported = true;
  queue->failure = status;
  memcpy(queue->failed, fence->name, sizeof queue->failed);
}

void queue_retire(Queue *queue, bool drained) {
  if (drained && queue->open) {
    fence_mark_done(queue->open, CL_SUCCESS);
    fence_assign(&queue->open, NULL);
  }
  /* On an in-order queue, a command that has succeeded shows that all before it have ended. */
  Fence *latest = drained ? queue->last : submitted_end(queue);
  bool is_known_done = queue->in_order && latest && (latest->next || latest == queue->last) &&
                       fence_poll(latest) && latest->failure == CL_SUCCESS;
  while (queue->first && (is_known_done || fence_poll(queue->first) || drained)) {
    Fence *fence = queue->first;
    is_known_done &= fence != latest;
    if (queue->before_last == fence) queue->before_last = NULL;
    queue->first = fence->next;
    fence->next = NULL;
    if (!queue->first) queue->last = NULL;
    if (!fence->done) fence_mark_done(fence, CL_SUCCESS);
    note_failure(queue, fence, fence->failure);
    Deleter keep_alive = fence->keep_alive;
    fence_release(fence);
    if (keep_alive.release) keep_alive.release(keep_alive.data);
  }
  if (!drained) return;
  batch_drop(&queue->submitted, true);
  batch_drop(&queue->filling, true);
}

/* Gives the notice, for `notice_end`. Only the first wait after a build has one. */
static const char *begin_waiting(Runtime *runtime) {
  const char *notice = runtime->wait_notice;
  runtime->wait_notice = NULL;
  notice_begin(notice);
  return notice;
}

cl_int queue_wait_for(Fence *fence) {
  if (fence->done) return CL_SUCCESS;
  if (fence_would_deadlock(fence)) return STATUS_DEADLOCK;
  cl_int status = fence->event ? CL_SUCCESS : queue_flush(fence->queue);
  const char *notice = begin_waiting(fence->runtime);
  if (status == CL_SUCCESS) status = cl.WaitForEvents(1, &fence->event);
  notice_end(notice);
  if (fence_poll(fence)) return CL_SUCCESS;
  if (status == CL_SUCCESS) fence_mark_done(fence, CL_SUCCESS);
  return status;
}

/* A marker gives clFinish something to wait for. See QUIRK_FINISH_SKIPS_FLUSHED_WORK. */
static cl_int finish_in_driver(const Queue *queue) {
  cl_event marker = NULL;
  cl_int status = cl.Finish(queue->handle);
  if (status != CL_SUCCESS || !queue->last || fence_poll(queue->last)) return status;
  if (enqueue_marker(queue, &marker) != CL_SUCCESS) return status;
  status = cl.Finish(queue->handle);
  cl.ReleaseEvent(marker);
  return status;
}

cl_int queue_finish(Queue *queue) {
  if (event_set_would_deadlock(queue->external_events)) return STATUS_DEADLOCK;
  const char *notice = queue->open || queue->last ? begin_waiting(queue->runtime) : NULL;
  cl_int status = finish_in_driver(queue);
  notice_end(notice);
  Fence *latest = queue->open ? queue->open : queue->last;
  if (latest) note_failure(queue, latest, status);
  queue_retire(queue, status == CL_SUCCESS);
  return status;
}

void queue_report_failure(lua_State *L, Queue *queue) {
  cl_int failure = queue->failure;
  queue->failure = CL_SUCCESS;
  if (failure != CL_SUCCESS)
    check_status(L, failure, lua_pushfstring(L, "complete the queued '%s'", queue->failed));
}

static void destroy(Queue *queue) {
  Queue **link = &queue->runtime->queues;
  while (*link != queue) link = &(*link)->next;
  *link = queue->next;
  event_set_assign(&queue->external_events, NULL);
  event_set_assign(&queue->barrier_events, NULL);
  batch_drop(&queue->submitted, false);
  batch_drop(&queue->filling, false);
  if (queue->handle != queue->original_handle) cl.ReleaseCommandQueue(queue->handle);
  cl.ReleaseCommandQueue(queue->original_handle);
  queue->runtime->stats.objects--;
  context_release(queue->context);
  free(queue);
}

void queues_sweep(Runtime *runtime) {
  for (Queue *queue = runtime->queues, *next; queue; queue = next) {
    next = queue->next;
    if (queue->refs > 0) continue;
    queue_retire(queue, false);
    if (!queue->first && !queue->open) destroy(queue);
  }
}

void queue_release(Queue *queue) {
  if (!queue || --queue->refs > 0) return;
  if (queue->first || queue->open)
    queue_flush(queue);
  else
    destroy(queue);
}

void queues_finish(Runtime *runtime) {
  for (Queue *queue = runtime->queues; queue; queue = queue->next) queue_finish(queue);
  queues_sweep(runtime);
}

void queue_make_current(Runtime *runtime, Queue *queue) {
  Queue *former = runtime->current;
  runtime->current = queue ? queue_retain(queue) : NULL;
  queue_release(former);
}

cl_int queue_adopt(Context *context, cl_device_id device, cl_command_queue handle,
                   cl_command_queue_properties properties, Queue **result) {
  cl_uint bits = 0, double_width = 0;
  cl_int status = cl.GetDeviceInfo(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof bits, &bits, NULL);
  if (status == CL_SUCCESS)
    status = cl.GetDeviceInfo(device, CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, sizeof double_width,
                              &double_width, NULL);
  size_t largest_group = 0;
  if (status == CL_SUCCESS)
    status = cl.GetDeviceInfo(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof largest_group,
                              &largest_group, NULL);
  Queue *queue = status == CL_SUCCESS ? malloc(sizeof *queue) : NULL;
  if (!queue) {
    cl.ReleaseCommandQueue(handle);
    return status == CL_SUCCESS ? CL_OUT_OF_HOST_MEMORY : status;
  }
  Runtime *runtime = context->runtime;
  *queue = (Queue){.refs = 1,
                   .runtime = runtime,
                   .context = context_retain(context),
                   .handle = handle,
                   .original_handle = handle,
                   .device = device,
                   .in_order = !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
                   .is_profiling = properties & CL_QUEUE_PROFILING_ENABLE,
                   .has_float64 = double_width > 0,
                   .has_groups = largest_group > 1,
                   .alignment = bits >= 1024 ? bits / 8 : 128,
                   .next = runtime->queues};
  runtime->queues = *result = queue;
  runtime->stats.objects++;
  return CL_SUCCESS;
}
