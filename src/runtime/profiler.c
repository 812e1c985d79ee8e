#include "runtime/profiler.h"

#include <stdlib.h>

#include "base/text.h"

typedef struct {
  cl_event opening, event;
  const void *queue; /* only tells queues apart */
  char name[NAME_CAPACITY];
} Entry;

struct Recording {
  Entry *entries;
  size_t count, capacity;
  cl_int failure; /* why an entry is missing */
};

static cl_int use_twin(Queue *queue) {
  cl_command_queue_properties properties = 0;
  cl_int status = cl.GetCommandQueueInfo(queue->handle, CL_QUEUE_PROPERTIES, sizeof properties,
                                         &properties, NULL);
  if (status != CL_SUCCESS || properties & CL_QUEUE_PROFILING_ENABLE) return status;
  status = queue_finish(queue);
  if (status != CL_SUCCESS) return status;
  cl_command_queue twin = cl.CreateCommandQueue(queue->context->handle, queue->device,
                                                properties | CL_QUEUE_PROFILING_ENABLE, &status);
  if (status == CL_SUCCESS) queue->handle = twin;
  return status;
}

/* A host may have work of its own on the queue, so the twin's commands keep their place there. */
static cl_int follow(Queue *queue, cl_command_queue follower, cl_command_queue leader,
                     cl_event event) {
  if (follower == leader || !queue->in_order ||
      !OFFERS(queue->context->version, 120, EnqueueBarrierWithWaitList))
    return CL_SUCCESS;
  cl_event latest = NULL, barrier = NULL;
  cl_int status = event ? CL_SUCCESS : cl.EnqueueBarrierWithWaitList(leader, 0, NULL, &latest);
  if (status == CL_SUCCESS) status = cl.Flush(leader);
  if (status == CL_SUCCESS)
    status = cl.EnqueueBarrierWithWaitList(follower, 1, event ? &event : &latest, &barrier);
  if (latest) queue_keep_event(queue, latest, queue->gates);
  if (barrier) queue_keep_event(queue, barrier, queue->gates);
  return status;
}

cl_int recording_prepare(Queue *queue) {
  Recording *recording = queue->state->recording;
  if (recording->count == recording->capacity) {
    Entry *entries = realloc(recording->entries, (2 * recording->count + 16) * sizeof *entries);
    if (!entries) return CL_OUT_OF_HOST_MEMORY;
    recording->entries = entries;
    recording->capacity = 2 * recording->count + 16;
  }
  cl_int status = queue->handle == queue->own_handle ? use_twin(queue) : CL_SUCCESS;
  return status == CL_SUCCESS && queue->is_lent
             ? follow(queue, queue->handle, queue->own_handle, NULL)
             : status;
}

void recording_add(Queue *queue, const char *name, cl_event opening, cl_event event) {
  Recording *recording = queue->state->recording;
  cl_int status =
      queue->is_lent ? follow(queue, queue->own_handle, queue->handle, event) : CL_SUCCESS;
  if (status == CL_SUCCESS) status = cl.RetainEvent(event);
  if (status != CL_SUCCESS) {
    recording->failure = status;
    return;
  }
  Entry *entry = &recording->entries[recording->count++];
  *entry = (Entry){.event = event, .queue = queue};
  text_copy(entry->name, sizeof entry->name, name);
  if (opening) status = cl.RetainEvent(opening);
  if (status == CL_SUCCESS)
    entry->opening = opening;
  else
    recording->failure = status;
}

void recording_end(State *state) {
  Recording *recording = state->recording;
  if (!recording) return;
  for (size_t i = 0; i < recording->count; i++) {
    cl.ReleaseEvent(recording->entries[i].event);
    if (recording->entries[i].opening) cl.ReleaseEvent(recording->entries[i].opening);
  }
  free(recording->entries);
  free(recording);
  state->recording = NULL;
  /* A queue that a user event holds up keeps its twin, and so its order. */
  for (Queue *queue = state->queues; queue; queue = queue->next) {
    if (queue->handle == queue->own_handle || queue_finish(queue) != CL_SUCCESS) continue;
    cl.ReleaseCommandQueue(queue->handle);
    queue->handle = queue->own_handle;
  }
}

/* (true) starts and (false) ends a recording. */
static int l_record(lua_State *L) {
  State *state = state_of(L);
  recording_end(state);
  if (lua_toboolean(L, 1)) state->recording = calloc(1, sizeof(Recording));
  if (lua_toboolean(L, 1) && !state->recording) fail(L, "not enough memory");
  return 0;
}

static cl_int read_time(cl_event event, cl_profiling_info stage, cl_ulong *time) {
  return cl.GetEventProfilingInfo(event, stage, sizeof *time, time, NULL);
}

/* Another library's commands start once the queue is free and they have been queued. The second
   condition leaves out the time that the library took to compile them. */
static cl_int read_start(const Entry *entry, cl_ulong *start) {
  cl_int status = read_time(entry->event, CL_PROFILING_COMMAND_START, start);
  if (status != CL_SUCCESS || !entry->opening) return status;
  cl_ulong freed = 0, queued = 0;
  status = read_time(entry->opening, CL_PROFILING_COMMAND_END, &freed);
  if (status == CL_SUCCESS) status = read_time(entry->event, CL_PROFILING_COMMAND_QUEUED, &queued);
  cl_ulong first = freed > queued ? freed : queued;
  if (first > 0 && first < *start) *start = first;
  return status;
}

/* (place) gives an entry's name and queue, then its start and end in nanoseconds if it has run. */
static int l_recorded(lua_State *L) {
  const Recording *recording = state_of(L)->recording;
  size_t place = check_size(L, 1, "a place");
  if (recording) check_status(L, recording->failure, "time every command");
  if (!recording || place == 0 || place > recording->count) return 0;
  Entry entry = recording->entries[place - 1];
  cl_ulong start = 0, end = 0;
  lua_pushstring(L, entry.name);
  lua_pushlightuserdata(L, (void *)entry.queue);
  cl_int status = read_start(&entry, &start);
  if (status == CL_SUCCESS) status = read_time(entry.event, CL_PROFILING_COMMAND_END, &end);
  if (status_is_out_of_memory(status)) check_status(L, status, "time every command");
  if (status != CL_SUCCESS) return 2;
  lua_pushinteger(L, (lua_Integer)start);
  lua_pushinteger(L, (lua_Integer)end);
  return 4;
}

void recording_open(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"record", l_record}, {"recorded", l_recorded}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
