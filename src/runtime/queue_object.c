#include "runtime/queue_object.h"

#include "runtime/device.h"
#include "runtime/device_info.h"

static Queue *queue_of(void *self) {
  return *(Queue **)self;
}

static void drop(void *self) {
  queue_release(queue_of(self));
}

static void *identity(void *self) {
  return queue_of(self);
}

static cl_int query(void *self, cl_uint name, size_t size, void *value, size_t *needed) {
  return cl.GetCommandQueueInfo(queue_of(self)->original_handle, name, size, value, needed);
}

static void push_handle(lua_State *L, void *self) {
  queue_of(self)->runtime->has_shared_queues = true;
  lua_pushlightuserdata(L, queue_of(self)->original_handle);
}

static void push_context(lua_State *L, void *self) {
  context_push(L, queue_of(self)->context);
}

static void push_device(lua_State *L, void *self) {
  device_push(L, queue_of(self)->device);
}

static int l_flush(lua_State *L) {
  check_arity(L, "flush", 1);
  check_status(L, queue_flush(queue_check(L, 1)), "flush the queue");
  return 0;
}

static const Field fields[] = {{"context", push_context}, {"device", push_device}, {NULL, NULL}};

static const InfoField info[] = {INFO_NAMED(CL_QUEUE_, PROPERTIES, FLAGS, queue_property_names),
                                 INFO(CL_QUEUE_, REFERENCE_COUNT, UINT),
                                 {NULL, 0, 0, NULL}};

static const luaL_Reg methods[] = {{"flush", l_flush}, {NULL, NULL}};

static const Kind queue_kind = {
    .name = "queue", .size = sizeof(Queue *), .drop = drop, .identity = identity};

static const Interface queue_interface = {
    .fields = fields, .push_handle = push_handle, .info = {{query, info}}, .methods = methods};

Queue *queue_push(lua_State *L, Queue *queue) {
  return *(Queue **)object_new(L, &queue_kind) = queue_retain(queue);
}

Queue *queue_test(lua_State *L, int index) {
  void *self = object_test(L, index, &queue_kind);
  return self ? queue_of(self) : NULL;
}

Queue *queue_check(lua_State *L, int index) {
  return queue_of(object_check(L, index, &queue_kind));
}

Queue *queue_push_new(lua_State *L, Context *context, cl_device_id device,
                      cl_command_queue_properties properties) {
  Queue **self = object_new(L, &queue_kind);
  queues_sweep(context->runtime);
  cl_int status = CL_SUCCESS;
  os_save_signals();
  cl_command_queue handle = cl.CreateCommandQueue(context->handle, device, properties, &status);
  os_restore_signals();
  check_status(L, status, "create a queue");
  check_status(L, queue_adopt(context, device, handle, properties, self), "create a queue");
  return *self;
}

Queue *queue_push_handle(lua_State *L, cl_command_queue handle) {
  Queue **self = object_new(L, &queue_kind);
  for (Queue *known = runtime_of(L)->queues; known; known = known->next)
    if (known->handle == handle || known->original_handle == handle)
      return *self = queue_retain(known);
  cl_context owner = NULL;
  cl_device_id device = NULL;
  cl_command_queue_properties properties = 0;
  check_status(L, cl.GetCommandQueueInfo(handle, CL_QUEUE_CONTEXT, sizeof owner, &owner, NULL),
               "use the queue");
  check_status(L, cl.GetCommandQueueInfo(handle, CL_QUEUE_DEVICE, sizeof device, &device, NULL),
               "use the queue");
  check_status(
      L, cl.GetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL),
      "use the queue");
  Context *context = context_push_handle(L, owner);
  check_status(L, cl.RetainCommandQueue(handle), "use the queue");
  check_status(L, queue_adopt(context, device, handle, properties, self), "use the queue");
  context->runtime->has_shared_queues = true;
  object_release(L, lua_gettop(L));
  lua_pop(L, 1);
  return *self;
}

/* (context, device, profiling, out of order) */
static int l_queue(lua_State *L) {
  Context *context = context_check(L, 1);
  cl_device_id device = device_check(L, 2);
  cl_uint place = 0;
  while (place < context->device_count && context->devices[place] != device) place++;
  if (place == context->device_count) fail(L, "queue: that device is not one of the context's");
  queue_push_new(L, context, device,
                 (lua_toboolean(L, 3) ? CL_QUEUE_PROFILING_ENABLE : 0) |
                     (lua_toboolean(L, 4) ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0));
  return 1;
}

static int l_finish(lua_State *L) {
  Queue *queue = queue_check(L, 1);
  cl_int status = queue_finish(queue);
  queues_sweep(queue->runtime);
  queue_report_failure(L, queue);
  check_status(L, status, "finish the queue");
  return 0;
}

/* Lists every queue of the state, including released ones that still have work. */
static int l_queues(lua_State *L) {
  Runtime *runtime = runtime_of(L);
  lua_newtable(L);
  for (lua_Integer place = 1;; place++) {
    /* Making the object can run finalizers that change the list, so walk it afresh. */
    Queue **self = object_new(L, &queue_kind), *queue = runtime->queues;
    for (lua_Integer i = 1; queue && i < place; i++) queue = queue->next;
    if (!queue) break;
    *self = queue_retain(queue);
    lua_rawseti(L, -2, place);
  }
  lua_pop(L, 1);
  return 1;
}

static int l_current(lua_State *L) {
  Queue *current = runtime_of(L)->current;
  if (current)
    queue_push(L, current);
  else
    lua_pushnil(L);
  return 1;
}

static int l_set_current(lua_State *L) {
  queue_make_current(runtime_of(L), lua_isnoneornil(L, 1) ? NULL : queue_check(L, 1));
  return 0;
}

static int l_device_cache(lua_State *L) {
  Queue *queue = queue_check(L, 1);
  context_push_device_cache(L, queue->context, queue->device);
  return 1;
}

void queue_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"queue", l_queue},
                                       {"queues", l_queues},
                                       {"finish", l_finish},
                                       {"current", l_current},
                                       {"set_current", l_set_current},
                                       {"device_cache", l_device_cache},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  object_register(L, &queue_kind, &queue_interface);
}
