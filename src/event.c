#include "event.h"

/* What a user event is failed with, unless the script gives a status. */
enum { USER_FAILURE = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST };

static const Kind event_kind;

static Fence *fence_of(void *self) {
  return *(Fence **)self;
}

static Fence *event_check(lua_State *L, int index) {
  return fence_of(object_check(L, index, &event_kind));
}

Fence **event_new(lua_State *L) {
  return object_new(L, &event_kind);
}

static void drop(void *self) {
  Fence *fence = fence_of(self);
  if (!fence) return;
  /* Nobody can complete it now, and what waits for it would wait for ever. */
  if (fence->owners == 1 && fence->is_user && !fence->exposed)
    fence_end_user_event(fence, USER_FAILURE);
  fence->owners--;
  fence_release(fence);
}

void event_read_waits(lua_State *L, int index, const Queue *queue, Request *request) {
  if (lua_isnoneornil(L, index)) return;
  index = lua_absindex(L, index);
  bool is_list = lua_istable(L, index);
  size_t count = is_list ? lua_rawlen(L, index) : 1;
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
  Fence *fence = event_check(L, 1);
  /* Polling work that was never submitted would not end. */
  if (!fence_poll(fence) && fence->queue)
    check_status(L, cl.Flush(fence->queue->handle), "flush the queue");
  lua_pushboolean(L, fence->done);
  return 1;
}

static int l_marker(lua_State *L) {
  Queue *queue = queue_check(L, 1);
  Request request = {0};
  lua_settop(L, 2);
  event_read_waits(L, 2, queue, &request);
  request.event = event_new(L);
  check_status(L, command_marker(queue, lua_toboolean(L, lua_upvalueindex(1)), NULL, &request),
               "enqueue a marker");
  return 1;
}

static void *identity(void *self) {
  return fence_of(self)->event;
}

static cl_int query(void *self, cl_uint name, size_t size, void *value, size_t *needed) {
  return cl.GetEventInfo(fence_of(self)->event, name, size, value, needed);
}

static void push_handle(lua_State *L, void *self) {
  fence_of(self)->exposed = true;
  lua_pushlightuserdata(L, identity(self));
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
  cl_int stage = CL_COMPLETE;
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

static const Field fields[] = {{"handle", push_handle},
                               {"context", push_context},
                               {"status", push_status},
                               {"command_execution_status", push_status},
                               {NULL, NULL}};

static const InfoField info[] = {INFO_NAMED(CL_EVENT_, COMMAND_TYPE, ENUM, commands),
                                 INFO(CL_EVENT_, REFERENCE_COUNT, UINT),
                                 {NULL, 0, 0, NULL}};

static const luaL_Reg methods[] = {{"done", l_done}, {NULL, NULL}};

static const Kind event_kind = {.name = "event",
                                .size = sizeof(Fence *),
                                .drop = drop,
                                .identity = identity,
                                .fields = fields,
                                .info = {{query, info}},
                                .methods = methods};

void event_open(lua_State *L) {
  lua_pushcfunction(L, l_wait);
  lua_setfield(L, -2, "wait");
  for (int is_barrier = 0; is_barrier <= 1; is_barrier++) {
    lua_pushboolean(L, is_barrier);
    lua_pushcclosure(L, l_marker, 1);
    lua_setfield(L, -2, is_barrier ? "barrier" : "marker");
  }
  object_register(L, &event_kind);
}
