#include "runtime/fence.h"

#include <stdlib.h>

#include "base/text.h"

Fence *fence_new(State *state, cl_context context) {
  Fence *fence = malloc(sizeof *fence);
  if (fence) *fence = (Fence){.refs = 1, .state = state, .context = context};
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
  fence->state->stats.objects--;
}

void fence_release(Fence *fence) {
  if (!fence) return;
  if (--fence->refs > 0) {
    if (fence->done && fence->owners == 0) fence_release_event(fence);
    return;
  }
  fence_release_event(fence);
  gates_assign(&fence->gates, NULL);
  free(fence);
}

void history_clear(History *history) {
  fence_release(history->writer);
  for (int i = 0; i < history->reader_count; i++) fence_release(history->readers[i]);
  free(history->readers);
  *history = (History){0};
}

bool history_any(const History *history, bool (*test)(Fence *fence)) {
  for (int i = 0; i < history->reader_count; i++)
    if (test(history->readers[i])) return true;
  return history->writer && test(history->writer);
}

static bool is_unfinished(Fence *fence) {
  return !fence_poll(fence);
}

static bool has_failed(Fence *fence) {
  return fence->failure != CL_SUCCESS;
}

bool history_has_ended(const History *history) {
  return !history_any(history, is_unfinished);
}

bool history_has_failed(const History *history) {
  return history_any(history, has_failed);
}

bool history_is_gated(const History *history) {
  return history_any(history, fence_is_gated);
}

bool history_lacks_values(const History *history) {
  return history->contents == GATED_VALUES && has_failed(history->writer);
}

void fence_assign(Fence **slot, Fence *fence) {
  Fence *former = *slot;
  if (former == fence) return;
  *slot = fence_retain(fence);
  fence_release(former);
}

void fence_set_event(Fence *fence, cl_event event) {
  fence->event = event;
  fence->state->stats.objects++;
}

void fence_set_name(Fence *fence, const char *name) {
  text_copy(fence->name, sizeof fence->name, name);
}

void fence_mark_done(Fence *fence, cl_int failure) {
  fence->done = true;
  if (fence->failure == CL_SUCCESS) fence->failure = failure;
  /* This reference is never released; see cancel.h. */
  if (fence->failure != CL_SUCCESS && fence->gates && fence->event) cl.RetainEvent(fence->event);
  fence->queue = NULL;
  gates_assign(&fence->gates, NULL);
}

bool fence_poll(Fence *fence) {
  if (fence->done || !fence->event) return fence->done;
  cl_int progress = CL_QUEUED;
  cl_int status = cl.GetEventInfo(fence->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof progress,
                                  &progress, NULL);
  if (status == CL_SUCCESS && progress <= CL_COMPLETE) fence_mark_done(fence, progress);
  return fence->done;
}

bool fence_is_blocked(const Fence *fence) {
  return fence->is_user ? !fence->done && !fence->exposed : gates_block(fence->gates);
}

bool fence_is_gated(Fence *fence) {
  return fence->queue ? gates_are_open(fence->gates) : !fence_poll(fence);
}

cl_int fence_end_user_event(Fence *fence, cl_int status) {
  /* Someone who was given the handle may have ended it already. */
  if (!fence_poll(fence)) {
    cl_int outcome = cl.SetUserEventStatus(fence->event, status);
    if (outcome != CL_SUCCESS) return outcome;
    fence_mark_done(fence, status);
  }
  Fence **link = &fence->state->user_events;
  while (*link && *link != fence) link = &(*link)->next;
  if (*link) {
    *link = fence->next;
    fence_release(fence);
  }
  return CL_SUCCESS;
}
