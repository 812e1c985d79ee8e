#include "runtime/command.h"

#include <stdlib.h>

#include "runtime/profiler.h"
#include "runtime/throttle.h"

static void add_wait(Command *command, Fence *fence) {
  for (cl_uint i = 0; i < command->wait_count; i++)
    if (command->waits[i] == fence->event) return;
  cl_event *waits = realloc(command->waits, (command->wait_count + 1) * sizeof(cl_event));
  if (!waits) {
    command->status = CL_OUT_OF_HOST_MEMORY;
    return;
  }
  waits[command->wait_count++] = fence->event;
  command->waits = waits;
  if (!fence->queue) event_set_add(&command->external_events, fence);
  event_set_merge(&command->external_events, fence->external_events);
}

static void wait_for(Command *command, Fence *fence) {
  Queue *queue = command->queue;
  if (!fence || fence->done || command->status != CL_SUCCESS) return;
  if (fence->queue == queue && queue->in_order) return;
  if (fence->failure != CL_SUCCESS) {
    /* Drivers hang or abort when asked to wait for an event that has already failed. */
    fence_poll(fence);
    command->status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    return;
  }
  if (fence->context != queue->context->handle) {
    /* Host memory can link two contexts, but a wait list cannot. */
    command->status = queue_wait_for(fence);
    return;
  }
  if (fence->queue && (fence->queue != queue || !fence->event))
    command->status = queue_flush(fence->queue);
  if (command->status == CL_SUCCESS) add_wait(command, fence);
}

static Use *use_at(Command *command, size_t index) {
  return index < INLINE_USES ? &command->uses[index] : &command->more_uses[index - INLINE_USES];
}

/* Drops the reads that have ended, or that a new read on this queue will follow. It makes room for
   the new one now, because nothing may fail after the enqueue. */
static bool reserve_reader(History *history, const Queue *queue) {
  for (int i = 0; i < history->reader_count; i++)
    if (queue->in_order && history->readers[i]->queue == queue) return true;
  int kept = 0;
  for (int i = 0; i < history->reader_count; i++) {
    Fence *reader = history->readers[i];
    if (reader->done)
      fence_release(reader);
    else
      history->readers[kept++] = reader;
  }
  history->reader_count = kept;
  if (kept < history->reader_capacity) return true;
  Fence **readers = realloc(history->readers, (2 * (size_t)kept + 1) * sizeof(Fence *));
  if (!readers) return false;
  history->readers = readers;
  history->reader_capacity = 2 * kept + 1;
  return true;
}

static void add_use(Command *command, History *history, Access access) {
  if (command->use_count >= INLINE_USES) {
    Use *more = realloc(command->more_uses, (command->use_count - INLINE_USES + 1) * sizeof *more);
    if (!more) {
      command->status = CL_OUT_OF_HOST_MEMORY;
      return;
    }
    command->more_uses = more;
  }
  *use_at(command, command->use_count++) = (Use){history, access};
  if (access == READ && history_lacks_values(history))
    command->status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  wait_for(command, history->writer);
  if (access == WRITE)
    for (int i = 0; i < history->reader_count; i++) wait_for(command, history->readers[i]);
  else if (!reserve_reader(history, command->queue))
    command->status = CL_OUT_OF_HOST_MEMORY;
}

/* Waits for all that is on a queue by now, whoever put it there. */
static void wait_for_queue(Command *command, Queue *other) {
  Fence *all = queue_open_fence(other);
  if (all)
    wait_for(command, all);
  else
    command->status = CL_OUT_OF_HOST_MEMORY;
}

/* The host has waited for all earlier work on the block, or it could not be ahead. */
static void update_device(Command *command, Block *block, Access access) {
  SharedHost *shared = block->shared_host;
  if (shared->is_host_ahead && command->status == CL_SUCCESS) {
    command->status = cl.EnqueueWriteBuffer(shared->queue, block->mem, CL_TRUE, 0, block->size,
                                            shared->data, 0, NULL, NULL);
    /* See QUIRK_ENDS_SMALL_WRITES_EARLY. */
    if (command->status == CL_SUCCESS) command->status = cl.Finish(shared->queue);
    shared->is_host_ahead = command->status != CL_SUCCESS;
  }
  shared->is_device_ahead |= access == WRITE;
}

void command_use(Command *command, Block *block, Access access) {
  if (block->parent) block = block->parent;
  if (block->shared_host) update_device(command, block, access);
  Queue *application_queue = block->application_queue;
  if (application_queue && (application_queue != command->queue || !application_queue->in_order) &&
      command->status == CL_SUCCESS)
    wait_for_queue(command, application_queue);
  add_use(command, &block->history, access);
}

void command_begin(Command *command, Queue *queue, const char *name, const Request *request) {
  command->queue = queue;
  command->name = name;
  command->request = request ? *request : (Request){0};
  command->status = queue->runtime->profiler ? profiler_prepare(queue) : CL_SUCCESS;
  command->fence = NULL;
  command->external_events = NULL;
  event_set_merge(&command->external_events,
                  queue->in_order ? queue->external_events : queue->barrier_events);
  command->event = command->opening = NULL;
  command->cost = (Cost){.held_bytes = command->request.held_bytes};
  command->waits = NULL;
  command->wait_count = 0;
  command->use_count = 0;
  command->more_uses = NULL;
  for (size_t i = 0; i < command->request.after_count; i++) {
    Fence *fence = command->request.after[i];
    if (fence->failure != CL_SUCCESS)
      command->status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    wait_for(command, fence);
  }
  if (request && request->host.history)
    add_use(command, request->host.history, request->host.access);
}

cl_int command_ready(Command *command) {
  Queue *queue = command->queue;
  const Request *request = &command->request;
  if (command->status != CL_SUCCESS) return command->status;
  if (request->blocking && event_set_would_deadlock(command->external_events))
    return STATUS_DEADLOCK;
  /* The earlier commands get their own event, so that waiting for them does not mean waiting for
     this command's wait list. */
  if (command->wait_count > 0 && queue->open) {
    cl_int status = queue_flush(queue);
    if (status != CL_SUCCESS) return status;
  }
  command->wants_event = request->event || request->keep_alive.release || !queue->in_order ||
                         queue->runtime->profiler || command->external_events;
  command->fence =
      queue->open ? fence_retain(queue->open) : fence_new(queue->runtime, queue->context->handle);
  return command->fence ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

static void record_use(const Use *use, Fence *fence) {
  History *history = use->history;
  if (use->access == WRITE) {
    bool may_lack_values = history->contents == NO_VALUES || history_lacks_values(history) ||
                           (history->contents == CANCELLABLE_VALUES && !history->writer->done);
    history->contents = fence->external_events && may_lack_values ? CANCELLABLE_VALUES : VALUES;
    fence_assign(&history->writer, fence);
    while (history->reader_count > 0) fence_release(history->readers[--history->reader_count]);
    return;
  }
  for (int i = 0; i < history->reader_count; i++) {
    Fence *reader = history->readers[i];
    if (reader == fence || (reader->queue == fence->queue && fence->queue->in_order)) {
      fence_assign(&history->readers[i], fence);
      return;
    }
  }
  history->readers[history->reader_count++] = fence_retain(fence);
}

static void record(Command *command) {
  Queue *queue = command->queue;
  Fence *fence = command->fence;
  const Request *request = &command->request;
  fence->queue = queue;
  if (!request->blocking || command->wants_event) fence_set_name(fence, command->name);
  event_set_merge(&fence->external_events, command->external_events);
  event_set_merge(&queue->external_events, command->external_events);
  for (size_t i = 0; i < command->use_count; i++) record_use(use_at(command, i), fence);
  if (command->wants_event) {
    fence_set_event(fence, command->event);
    fence->keep_alive = request->keep_alive;
    queue_track(queue, fence);
    if (queue->runtime->profiler)
      profiler_add(queue, command->name, command->opening, command->event);
  }
  fence_assign(&queue->open, command->wants_event ? NULL : fence);
  if (request->event) {
    *request->event = fence_retain(fence);
    fence->owners++;
  }
  /* Before OpenCL 2.0, a blocking write may return as soon as it has read the host's memory. */
  bool is_write = request->host.history && request->host.access == READ;
  bool is_drained = request->blocking && queue->in_order && !is_write;
  if (request->blocking) queue_retire(queue, is_drained);
  if (!is_drained) throttle_command(queue, &command->cost);
}

cl_int command_end(Command *command, cl_int status) {
  if (status == CL_SUCCESS) record(command);
  fence_release(command->fence);
  if (command->opening) cl.ReleaseEvent(command->opening);
  event_set_assign(&command->external_events, NULL);
  free(command->waits);
  free(command->more_uses);
  return status;
}

/* A marker, or a barrier, that waits for `count` of the command's events. */
static cl_int enqueue_marker(Command *command, bool is_barrier, cl_uint count, cl_event *event) {
  cl_command_queue queue = command->queue->handle;
  const cl_event *waits = count > 0 ? command->waits : NULL;
  if (OFFERS(command->queue->context->version, 120, EnqueueMarkerWithWaitList) &&
      cl.EnqueueBarrierWithWaitList)
    return is_barrier ? cl.EnqueueBarrierWithWaitList(queue, count, waits, event)
                      : cl.EnqueueMarkerWithWaitList(queue, count, waits, event);
  cl_int status = CL_SUCCESS;
  if (!cl.EnqueueWaitForEvents || !cl.EnqueueBarrier || !cl.EnqueueMarker)
    return CL_INVALID_OPERATION;
  if (count > 0)
    status = cl.EnqueueWaitForEvents(queue, count, waits);
  else if (is_barrier)
    status = cl.EnqueueBarrier(queue);
  return status != CL_SUCCESS || !event ? status : cl.EnqueueMarker(queue, event);
}

cl_int command_marker(Queue *queue, bool is_barrier, Block *block, const Request *request) {
  Command command;
  command_begin(&command, queue, is_barrier ? "barrier" : "marker", request);
  if (block) command_use(&command, block, READ);
  if (command.wait_count == 0) event_set_merge(&command.external_events, queue->external_events);
  cl_int status = command_ready(&command);
  if (status == CL_SUCCESS && is_barrier)
    event_set_merge(&queue->barrier_events, command.external_events);
  if (status == CL_SUCCESS)
    status = enqueue_marker(&command, is_barrier, command.wait_count,
                            command.wants_event ? &command.event : NULL);
  return command_end(&command, status);
}

cl_int command_barrier_after(Queue *queue, Fence *fence) {
  Command command;
  command_begin(&command, queue, "barrier", NULL);
  add_wait(&command, fence);
  return command_end_for_library(&command, command_ready_for_library(&command));
}

cl_int command_ready_for_library(Command *command) {
  Queue *queue = command->queue;
  cl_int status = command_ready(command);
  if (status != CL_SUCCESS || (command->wait_count == 0 && !queue->runtime->profiler))
    return status;
  cl_event *event = command->wants_event ? &command->opening : NULL;
  /* Out of order, a barrier with no list waits for all that is on the queue. */
  if (command->wait_count == 0) event_set_merge(&command->external_events, queue->external_events);
  status = enqueue_marker(command, true, command->wait_count, event);
  if (status != CL_SUCCESS) return status;
  event_set_merge(&queue->external_events, command->external_events);
  event_set_merge(&queue->barrier_events, command->external_events);
  if (event && command->external_events && cl.RetainEvent(*event) == CL_SUCCESS)
    queue_keep_event(queue, *event, command->external_events);
  return status;
}

cl_int command_end_for_library(Command *command, cl_int status) {
  if (status == CL_SUCCESS && command->wants_event && !command->event) {
    event_set_merge(&command->external_events, command->queue->external_events);
    status = enqueue_marker(command, false, 0, &command->event);
  }
  return command_end(command, status);
}

cl_int command_wait_for_block(Queue *queue, Block *block) {
  Command command;
  command_begin(&command, queue, "barrier", NULL);
  command_use(&command, block, WRITE);
  return command_end_for_library(&command, command_ready_for_library(&command));
}
