#include "runtime/fence.h"

#include <stdlib.h>

#include "base/quirks.h"
#include "base/text.h"

Fence *fence_new(Runtime *runtime, cl_context context) {
  Fence *fence = malloc(sizeof *fence);
  if (fence) *fence = (Fence){.refs = 1, .runtime = runtime, .context = context};
  return fence;
}

Fence *fence_retain(Fence *fence) {
  if (fence) fence->refs++;
  return fence;
}

void fence_release_event(Fence *fence) {
  if (!fence->event) return;
  cl.ReleaseEvent(fence->event);
  fence->event = NULL;
  fence->runtime->stats.objects--;
}

void fence_release(Fence *fence) {
  if (!fence) return;
  if (--fence->refs > 0) {
    if (fence->done && fence->owners == 0) fence_release_event(fence);
    return;
  }
  fence_release_event(fence);
  event_set_assign(&fence->external_events, NULL);
  free(fence);
}

void fence_assign(Fence **slot, Fence *fence) {
  Fence *former = *slot;
  if (former == fence) return;
  *slot = fence_retain(fence);
  fence_release(former);
}

void fence_set_event(Fence *fence, cl_event event) {
  fence->event = event;
  fence->runtime->stats.objects++;
}

void fence_set_name(Fence *fence, const char *name) {
  text_copy(fence->name, sizeof fence->name, name);
}

void fence_mark_done(Fence *fence, cl_int failure) {
  fence->done = true;
  if (fence->failure == CL_SUCCESS) fence->failure = failure;
  /* This reference is never released; see cancel.h. */
  if (fence->failure != CL_SUCCESS && fence->external_events && fence->event && fence->queue &&
      device_has_quirk(fence->queue->device, QUIRK_FREES_CANCELLED_EVENTS))
    cl.RetainEvent(fence->event);
  fence->queue = NULL;
  event_set_assign(&fence->external_events, NULL);
}

bool fence_poll(Fence *fence) {
  if (fence->done || !fence->event) return fence->done;
  cl_int progress = CL_QUEUED;
  cl_int status = cl.GetEventInfo(fence->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof progress,
                                  &progress, NULL);
  if (status == CL_SUCCESS && progress <= CL_COMPLETE) fence_mark_done(fence, progress);
  return fence->done;
}

bool fence_would_deadlock(const Fence *fence) {
  return fence->is_user ? !fence->done && !fence->exposed
                        : event_set_would_deadlock(fence->external_events);
}

bool fence_awaits_external_event(Fence *fence) {
  return fence->queue ? event_set_is_pending(fence->external_events) : !fence_poll(fence);
}

cl_int fence_end_user_event(Fence *fence, cl_int status) {
  /* Someone who was given the handle may have ended it already. */
  if (!fence_poll(fence)) {
    cl_int outcome = cl.SetUserEventStatus(fence->event, status);
    if (outcome != CL_SUCCESS) return outcome;
    fence_mark_done(fence, status);
  }
  Fence **link = &fence->runtime->user_events;
  while (*link && *link != fence) link = &(*link)->next;
  if (*link) {
    *link = fence->next;
    fence_release(fence);
  }
  return CL_SUCCESS;
}

void event_set_assign(EventSet **slot, EventSet *set) {
  EventSet *former = *slot;
  *slot = set;
  if (set) set->refs++;
  if (!former || --former->refs > 0) return;
  for (int i = 0; i < former->count; i++) fence_release(former->each[i]);
  free(former);
}

int event_set_count(const EventSet *set) {
  return set ? set->count : 0;
}

bool event_set_has(const EventSet *set, const Fence *event) {
  for (int i = 0; set && i < set->count; i++)
    if (set->each[i] == event) return true;
  return false;
}

/* Only the driver knows whether other code has ended an event. */
static bool is_pending(Fence *event) {
  return !(event->exposed ? fence_poll(event) : event->done);
}

bool event_set_is_pending(const EventSet *set) {
  for (int i = 0; set && i < set->count; i++)
    if (is_pending(set->each[i])) return true;
  return false;
}

bool event_set_would_deadlock(const EventSet *set) {
  for (int i = 0; set && i < set->count; i++)
    if (fence_would_deadlock(set->each[i])) return true;
  return false;
}

void event_set_add(EventSet **slot, Fence *event) {
  const EventSet *former = *slot;
  if (event_set_has(former, event) || !is_pending(event)) return;
  int count = event_set_count(former);
  EventSet *set = malloc(sizeof *set + ((size_t)count + 1) * sizeof(Fence *));
  if (!set) return;
  set->refs = set->count = 0;
  for (int i = 0; i < count; i++)
    if (!former->each[i]->done) set->each[set->count++] = fence_retain(former->each[i]);
  set->each[set->count++] = fence_retain(event);
  event_set_assign(slot, set);
}

void event_set_merge(EventSet **slot, EventSet *others) {
  if (!*slot && event_set_would_deadlock(others)) event_set_assign(slot, others);
  for (int i = 0; others && *slot != others && i < others->count; i++)
    event_set_add(slot, others->each[i]);
}
