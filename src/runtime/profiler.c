#include "runtime/profiler.h"

#include <stdlib.h>

#include "base/text.h"

static cl_int use_profiling_queue(Queue *queue) {
  cl_command_queue_properties properties = 0;
  cl_int status = cl.GetCommandQueueInfo(queue->handle, CL_QUEUE_PROPERTIES, sizeof properties,
                                         &properties, NULL);
  if (status != CL_SUCCESS || properties & CL_QUEUE_PROFILING_ENABLE) return status;
  status = queue_finish(queue);
  if (status != CL_SUCCESS) return status;
  cl_command_queue profiling_queue = cl.CreateCommandQueue(
      queue->context->handle, queue->device, properties | CL_QUEUE_PROFILING_ENABLE, &status);
  if (status == CL_SUCCESS) queue->handle = profiling_queue;
  return status;
}

/* The application may have work of its own on the original queue. So a barrier on `follower` waits
   for the event, or else for all of `leader`, which keeps the two queues in one order. */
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
  if (latest) queue_keep_event(queue, latest, queue->external_events);
  if (barrier) queue_keep_event(queue, barrier, queue->external_events);
  return status;
}

cl_int profiler_prepare(Queue *queue) {
  Profiler *profiler = queue->runtime->profiler;
  if (profiler->count == profiler->capacity) {
    ProfiledCommand *entries =
        realloc(profiler->entries, (2 * profiler->count + 16) * sizeof *entries);
    if (!entries) return CL_OUT_OF_HOST_MEMORY;
    profiler->entries = entries;
    profiler->capacity = 2 * profiler->count + 16;
  }
  cl_int status = queue->handle == queue->original_handle ? use_profiling_queue(queue) : CL_SUCCESS;
  return status == CL_SUCCESS && queue->is_shared_with_application
             ? follow(queue, queue->handle, queue->original_handle, NULL)
             : status;
}

void profiler_add(Queue *queue, const char *name, cl_event opening, cl_event event) {
  Profiler *profiler = queue->runtime->profiler;
  cl_int status = queue->is_shared_with_application
                      ? follow(queue, queue->original_handle, queue->handle, event)
                      : CL_SUCCESS;
  if (status == CL_SUCCESS) status = cl.RetainEvent(event);
  if (status != CL_SUCCESS) {
    profiler->failure = status;
    return;
  }
  ProfiledCommand *entry = &profiler->entries[profiler->count++];
  *entry = (ProfiledCommand){.event = event, .queue = queue};
  text_copy(entry->name, sizeof entry->name, name);
  if (opening) status = cl.RetainEvent(opening);
  if (status == CL_SUCCESS)
    entry->opening = opening;
  else
    profiler->failure = status;
}

void profiler_stop(Runtime *runtime) {
  Profiler *profiler = runtime->profiler;
  if (!profiler) return;
  for (size_t i = 0; i < profiler->count; i++) {
    cl.ReleaseEvent(profiler->entries[i].event);
    if (profiler->entries[i].opening) cl.ReleaseEvent(profiler->entries[i].opening);
  }
  free(profiler->entries);
  free(profiler);
  runtime->profiler = NULL;
  /* A queue that is waiting for a user event cannot finish, so it keeps its profiling queue. */
  for (Queue *queue = runtime->queues; queue; queue = queue->next) {
    if (queue->handle == queue->original_handle || queue_finish(queue) != CL_SUCCESS) continue;
    cl.ReleaseCommandQueue(queue->handle);
    queue->handle = queue->original_handle;
  }
}

/* (true) starts taking a profile, and (false) stops. */
static int l_set_profiling(lua_State *L) {
  Runtime *runtime = runtime_of(L);
  profiler_stop(runtime);
  if (lua_toboolean(L, 1)) runtime->profiler = calloc(1, sizeof(Profiler));
  if (lua_toboolean(L, 1) && !runtime->profiler) fail(L, "not enough memory");
  return 0;
}

static cl_int read_time(cl_event event, cl_profiling_info stage, cl_ulong *time) {
  return cl.GetEventProfilingInfo(event, stage, sizeof *time, time, NULL);
}

/* Another library's commands start once the queue is free and they have been queued. The second
   condition leaves out the time that the library took to compile them. */
static cl_int read_start(const ProfiledCommand *entry, cl_ulong *start) {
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
static int l_profiled_command(lua_State *L) {
  const Profiler *profiler = runtime_of(L)->profiler;
  size_t place = check_size(L, 1, "a place");
  if (profiler) check_status(L, profiler->failure, "time every command");
  if (!profiler || place == 0 || place > profiler->count) return 0;
  ProfiledCommand entry = profiler->entries[place - 1];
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

void profiler_open(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"set_profiling", l_set_profiling}, {"profiled_command", l_profiled_command}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
