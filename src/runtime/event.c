#include "runtime/event.h"

#include "base/list.h"
#include "runtime/cancel.h"
#include "runtime/queue_object.h"

static const Kind event_kind;

static Fence *fence_of(void *self) {
  return *(Fence **)self;
}

static Fence *event_check(lua_State *L, int index) {
  return fence_of(object_check(L, index, &event_kind));
}

/* An event takes little of Lua's memory and much of the driver's, and Lua lets garbage with
   finalizers pile up. So events bring on collections by their number, less often on a large heap.
 */
static void collect_dropped_events(lua_State *L) {
  enum { LEAST_ALLOWANCE = 4096 };
  Runtime *runtime = runtime_of(L);
  lua_Integer added = runtime->stats.objects - runtime->survived_objects;
  if (added < 0) runtime->survived_objects = runtime->stats.objects;
  if (added < LEAST_ALLOWANCE || lua_gc(L, LUA_GCISRUNNING) != 1) return;
  if (added < LEAST_ALLOWANCE + lua_gc(L, LUA_GCCOUNT)) return;
  lua_gc(L, LUA_GCCOLLECT);
  runtime->survived_objects = runtime->stats.objects;
}

Fence **event_new(lua_State *L) {
  collect_dropped_events(L);
  return object_new(L, &event_kind);
}

static void drop(void *self) {
  Fence *fence = fence_of(self);
  if (!fence) return;
  /* Nobody can complete it now, and what waits for it would wait for ever. */
  if (fence->owners == 1 && fence->is_user && !fence->exposed) cancel_user_event(fence);
  if (--fence->owners == 0 && !fence->is_user) queue_reopen_fence(fence);
  fence_release(fence);
}

void event_read_waits(lua_State *L, int index, const Queue *queue, Request *request) {
  if (lua_isnoneornil(L, index)) return;
  index = lua_absindex(L, index);
  bool is_list = lua_istable(L, index);
  size_t count = is_list ? list_check(L, index) : 1;
  Fence **fences = lua_newuserdatauv(L, count * sizeof(Fence *), 1);
  lua_createtable(L, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    if (is_list)
      lua_rawgeti(L, index, (lua_Integer)i + 1);
    else
      lua_pushvalue(L, index);
    fences[i] = event_check(L, -1);
    if (fences[i]->context != queue->context->handle)
      fail(L, "cannot wait for an event of another context; call its :wait() first");
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  lua_setiuservalue(L, -2, 1);
  request->after = fences;
  request->after_count = count;
}

static void report_failure(lua_State *L, const Fence *fence) {
  if (fence->failure != CL_SUCCESS)
    check_status(L, fence->failure, lua_pushfstring(L, "complete the queued '%s'", fence->name));
}

void event_wait(lua_State *L, Fence *fence) {
  Queue *queue = fence->queue;
  cl_int status = queue_wait_for(fence);
  if (queue) {
    queue_retire(queue, false);
    /* This wait reports the failure, so the queue's next wait must not. */
    if (fence->failure != CL_SUCCESS) queue->failure = CL_SUCCESS;
    queue_report_failure(L, queue);
  }
  if (status != CL_SUCCESS)
    check_status(L, status, lua_pushfstring(L, "wait for '%s'", fence->name));
  report_failure(L, fence);
}

static int l_wait(lua_State *L) {
  event_wait(L, event_check(L, 1));
  return 0;
}

static int l_done(lua_State *L) {
  check_arity(L, "done", 1);
  Fence *fence = event_check(L, 1);
  /* Polling work that was never submitted would not end. */
  if (!fence_poll(fence) && fence->queue)
    check_status(L, cl.Flush(fence->queue->handle), "flush the queue");
  lua_pushboolean(L, fence->done);
  return 1;
}

static void own(Fence **self, Fence *fence) {
  *self = fence_retain(fence);
  fence->owners++;
}

/* Gives a new event an empty fence. */
static Fence *own_new(lua_State *L, Fence **self, cl_context context, const char *name) {
  Fence *fence = *self = fence_new(runtime_of(L), context);
  if (!fence) fail(L, "not enough memory");
  fence->owners++;
  fence_set_name(fence, name);
  return fence;
}

void event_push_handle(lua_State *L, cl_event handle) {
  Fence **self = event_new(L);
  for (Fence *known = runtime_of(L)->user_events; known; known = known->next) {
    if (known->event != handle) continue;
    own(self, known);
    return;
  }
  cl_context context = NULL;
  cl_command_queue queue = NULL;
  check_status(L, cl.GetEventInfo(handle, CL_EVENT_CONTEXT, sizeof context, &context, NULL),
               "use the event");
  Fence *fence = own_new(L, self, context, "event");
  check_status(L, cl.RetainEvent(handle), "use the event");
  fence_set_event(fence, handle);
  fence->exposed = true;
  /* Another queue may wait only for work that has been submitted. */
  cl.GetEventInfo(handle, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL);
  if (queue && !fence_poll(fence)) cl.Flush(queue);
}

cl_event event_expose(lua_State *L, int index) {
  Fence *fence = event_check(L, index);
  fence->exposed = true;
  return fence->event;
}

/* (event) gives another object for it, with a life of its own. */
static int l_share_event(lua_State *L) {
  Fence *fence = event_check(L, 1);
  own(event_new(L), fence);
  return 1;
}

static int l_user_event(lua_State *L) {
  Context *context = context_check(L, 1);
  REQUIRE(L, context->version, 110, CreateUserEvent);
  Fence *fence = own_new(L, event_new(L), context->handle, "user event");
  cl_int status = CL_SUCCESS;
  cl_event event = cl.CreateUserEvent(context->handle, &status);
  check_status(L, status, "create a user event");
  fence_set_event(fence, event);
  fence->is_user = true;
  fence->next = context->runtime->user_events;
  context->runtime->user_events = fence_retain(fence);
  return 1;
}

/* (event, has it failed) */
static int l_end_user_event(lua_State *L) {
  Fence *fence = event_check(L, 1);
  cl_command_type type = 0;
  cl.GetEventInfo(fence->event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL);
  if (type != CL_COMMAND_USER) fail(L, "only a user event can be completed or failed");
  bool has_ended = fence_poll(fence);
  check_status(
      L, lua_toboolean(L, 2) ? cancel_user_event(fence) : fence_end_user_event(fence, CL_COMPLETE),
      "end the user event");
  if (has_ended) fail(L, "the user event has already ended");
  return 0;
}

/* (event) gives the nanoseconds when it was queued, submitted, started and ended. */
static int l_event_times(lua_State *L) {
  Fence *fence = event_check(L, 1);
  for (cl_uint stage = CL_PROFILING_COMMAND_QUEUED; stage <= CL_PROFILING_COMMAND_END; stage++) {
    cl_ulong time = 0;
    cl_int status = cl.GetEventProfilingInfo(fence->event, stage, sizeof time, &time, NULL);
    if (status == CL_PROFILING_INFO_NOT_AVAILABLE)
      fail(L, "'%s' has no times: they need a queue made with { profiling = true } (%s)",
           fence->name, status_name(status));
    check_status(L, status, "read the event's times");
    lua_pushinteger(L, (lua_Integer)time);
  }
  return 4;
}

static int l_marker(lua_State *L) {
  bool is_barrier = lua_toboolean(L, lua_upvalueindex(1));
  check_arity(L, is_barrier ? "barrier" : "marker", 2);
  Queue *queue = queue_check(L, 1);
  Request request = {0};
  lua_settop(L, 2);
  event_read_waits(L, 2, queue, &request);
  request.event = event_new(L);
  check_status(L, command_marker(queue, is_barrier, NULL, &request), "enqueue a marker");
  return 1;
}

static void *identity(void *self) {
  return fence_of(self)->event;
}

static cl_int query(void *self, cl_uint name, size_t size, void *value, size_t *needed) {
  return cl.GetEventInfo(fence_of(self)->event, name, size, value, needed);
}

static void push_handle(lua_State *L, void *self) {
  (void)self;
  lua_pushlightuserdata(L, event_expose(L, 1));
}

/* It pushes nil once the queue is gone. */
static void push_queue(lua_State *L, void *self) {
  cl_command_queue handle = NULL;
  query(self, CL_EVENT_COMMAND_QUEUE, sizeof handle, &handle, NULL);
  Queue *queue = fence_of(self)->runtime->queues;
  while (queue &&
         (queue->refs == 0 || (queue->handle != handle && queue->original_handle != handle)))
    queue = queue->next;
  if (queue)
    queue_push_handle(L, handle);
  else
    lua_pushnil(L);
}

static void push_context(lua_State *L, void *self) {
  context_push_handle(L, fence_of(self)->context);
}

static void push_status(lua_State *L, void *self) {
  static const Constant stages[] = {CONSTANT(CL_, QUEUED),
                                    CONSTANT(CL_, SUBMITTED),
                                    CONSTANT(CL_, RUNNING),
                                    CONSTANT(CL_, COMPLETE),
                                    {NULL, 0}};
  /* Done work counts as complete, whatever its event says. See QUIRK_FINISH_SKIPS_FLUSHED_WORK. */
  cl_int stage = fence_of(self)->failure;
  if (!fence_of(self)->done && stage == CL_SUCCESS)
    check_status(L, query(self, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof stage, &stage, NULL),
                 "read the event's status");
  if (stage < 0)
    lua_pushliteral(L, "error");
  else
    push_constant(L, stages, stage);
}

#define COMMAND(name) CONSTANT(CL_COMMAND_, name)
/* clang-format off */
static const Constant commands[] = {
    COMMAND(NDRANGE_KERNEL), COMMAND(TASK), COMMAND(NATIVE_KERNEL), COMMAND(READ_BUFFER),
    COMMAND(WRITE_BUFFER), COMMAND(COPY_BUFFER), COMMAND(READ_IMAGE), COMMAND(WRITE_IMAGE),
    COMMAND(COPY_IMAGE), COMMAND(COPY_IMAGE_TO_BUFFER), COMMAND(COPY_BUFFER_TO_IMAGE),
    COMMAND(MAP_BUFFER), COMMAND(MAP_IMAGE), COMMAND(UNMAP_MEM_OBJECT), COMMAND(MARKER),
    COMMAND(READ_BUFFER_RECT), COMMAND(WRITE_BUFFER_RECT), COMMAND(COPY_BUFFER_RECT),
    COMMAND(USER), COMMAND(BARRIER), COMMAND(MIGRATE_MEM_OBJECTS), COMMAND(FILL_BUFFER),
    COMMAND(FILL_IMAGE), COMMAND(SVM_FREE), COMMAND(SVM_MEMCPY), COMMAND(SVM_MEMFILL),
    COMMAND(SVM_MAP), COMMAND(SVM_UNMAP), {NULL, 0}};
/* clang-format on */

static const Field fields[] = {{"context", push_context},
                               {"command_queue", push_queue},
                               {"queue", push_queue},
                               {"status", push_status},
                               {"command_execution_status", push_status},
                               {NULL, NULL}};

static const InfoField info[] = {INFO_NAMED(CL_EVENT_, COMMAND_TYPE, ENUM, commands),
                                 INFO(CL_EVENT_, REFERENCE_COUNT, UINT),
                                 {NULL, 0, 0, NULL}};

static const luaL_Reg methods[] = {{"done", l_done}, {NULL, NULL}};

static const Kind event_kind = {
    .name = "event", .size = sizeof(Fence *), .drop = drop, .identity = identity};

static const Interface event_interface = {
    .fields = fields, .push_handle = push_handle, .info = {{query, info}}, .methods = methods};

void event_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"wait", l_wait},
                                       {"share_event", l_share_event},
                                       {"user_event", l_user_event},
                                       {"end_user_event", l_end_user_event},
                                       {"event_times", l_event_times},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  for (int is_barrier = 0; is_barrier <= 1; is_barrier++) {
    lua_pushboolean(L, is_barrier);
    lua_pushcclosure(L, l_marker, 1);
    lua_setfield(L, -2, is_barrier ? "barrier" : "marker");
  }
  object_register(L, &event_kind, &event_interface);
}
