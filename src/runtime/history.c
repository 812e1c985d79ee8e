#include "runtime/history.h"

#include <stdlib.h>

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

bool history_awaits_external_event(const History *history) {
  return history_any(history, fence_awaits_external_event);
}

bool history_lacks_values(const History *history) {
  return history->contents == CANCELLABLE_VALUES && has_failed(history->writer);
}
