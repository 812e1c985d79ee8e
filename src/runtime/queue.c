#include "runtime/queue.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/device.h"
#include "runtime/device_info.h"

Queue *home_queue(const Home *home) {
  Queue *current = home->queue->state->current;
  bool follows = !home->chosen && current && current->context == home->queue->context;
  return follows ? current : home->queue;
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

void queue_keep_event(Queue *queue, cl_event event, Gates *gates) {
  Fence *fence = gates_are_open(gates) ? fence_new(queue->state, queue->context->handle) : NULL;
  if (!fence) {
    cl.ReleaseEvent(event);
    return;
  }
  fence->queue = queue;
  fence_set_event(fence, event);
  fence_set_name(fence, "barrier");
  gates_join(&fence->gates, gates);
  queue_track(queue, fence);
  fence_release(fence);
}

Fence *queue_open_fence(Queue *queue) {
  if (!queue->open) queue->open = fence_new(queue->state, queue->context->handle);
  if (!queue->open) return NULL;
  queue->open->queue = queue;
  gates_join(&queue->open->gates, queue->gates);
  return queue->open;
}

static Fence *submitted_end(const Queue *queue) {
  return queue->submitted ? queue->submitted->end : NULL;
}

void queue_reopen(Fence *fence) {
  Queue *queue = fence->queue;
  if (!queue || queue->refs == 0 || !queue->in_order || queue->open || queue->last != fence) return;
  if (fence->hold.release || fence->gates || fence->exposed || submitted_end(queue) == fence)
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

cl_int queue_seal(Queue *queue) {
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
  /* NVIDIA's clFinish can tell of a failed command before its event does. */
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
  /* On an in-order queue a success vouches for all before it, so those need not be asked. */
  Fence *latest = drained ? queue->last : submitted_end(queue);
  bool is_vouched = queue->in_order && latest && (latest->next || latest == queue->last) &&
                    fence_poll(latest) && latest->failure == CL_SUCCESS;
  while (queue->first && (is_vouched || fence_poll(queue->first) || drained)) {
    Fence *fence = queue->first;
    is_vouched &= fence != latest;
    if (queue->before_last == fence) queue->before_last = NULL;
    queue->first = fence->next;
    fence->next = NULL;
    if (!queue->first) queue->last = NULL;
    if (!fence->done) fence_mark_done(fence, CL_SUCCESS);
    note_failure(queue, fence, fence->failure);
    Hold hold = fence->hold;
    fence_release(fence);
    if (hold.release) hold.release(hold.data);
  }
  if (!drained) return;
  batch_drop(&queue->submitted, true);
  batch_drop(&queue->filling, true);
}

cl_int queue_wait_for(Fence *fence) {
  if (fence->done) return CL_SUCCESS;
  if (fence_is_blocked(fence)) return STATUS_DEADLOCK;
  cl_int status = fence->event ? CL_SUCCESS : queue_seal(fence->queue);
  if (status == CL_SUCCESS) status = cl.WaitForEvents(1, &fence->event);
  if (fence_poll(fence)) return CL_SUCCESS;
  if (status == CL_SUCCESS) fence_mark_done(fence, CL_SUCCESS);
  return status;
}

/* rusticl 22.3's clFinish returns at once if all the commands have been flushed. A marker gives it
   something to wait for. */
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
  if (gates_block(queue->gates)) return STATUS_DEADLOCK;
  cl_int status = finish_in_driver(queue);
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
  Queue **link = &queue->state->queues;
  while (*link != queue) link = &(*link)->next;
  *link = queue->next;
  gates_assign(&queue->gates, NULL);
  gates_assign(&queue->barrier_gates, NULL);
  batch_drop(&queue->submitted, false);
  batch_drop(&queue->filling, false);
  if (queue->handle != queue->own_handle) cl.ReleaseCommandQueue(queue->handle);
  cl.ReleaseCommandQueue(queue->own_handle);
  queue->state->stats.objects--;
  context_release(queue->context);
  free(queue);
}

void queues_sweep(State *state) {
  for (Queue *queue = state->queues, *next; queue; queue = next) {
    next = queue->next;
    if (queue->refs > 0) continue;
    queue_retire(queue, false);
    if (!queue->first && !queue->open) destroy(queue);
  }
}

void queue_release(Queue *queue) {
  if (!queue || --queue->refs > 0) return;
  if (queue->first || queue->open)
    queue_seal(queue);
  else
    destroy(queue);
}

void queues_finish(State *state) {
  for (Queue *queue = state->queues; queue; queue = queue->next) queue_finish(queue);
  queues_sweep(state);
}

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
  return cl.GetCommandQueueInfo(queue_of(self)->own_handle, name, size, value, needed);
}

static void push_handle(lua_State *L, void *self) {
  queue_of(self)->state->has_shared_queues = true;
  lua_pushlightuserdata(L, queue_of(self)->own_handle);
}

static void push_context(lua_State *L, void *self) {
  context_push(L, queue_of(self)->context);
}

static void push_device(lua_State *L, void *self) {
  device_push(L, queue_of(self)->device);
}

static int l_flush(lua_State *L) {
  check_arity(L, "flush", 1);
  check_status(L, queue_seal(queue_check(L, 1)), "flush the queue");
  return 0;
}

static const Field fields[] = {
    {"handle", push_handle}, {"context", push_context}, {"device", push_device}, {NULL, NULL}};

static const InfoField info[] = {INFO_NAMED(CL_QUEUE_, PROPERTIES, FLAGS, queue_property_names),
                                 INFO(CL_QUEUE_, REFERENCE_COUNT, UINT),
                                 {NULL, 0, 0, NULL}};

static const luaL_Reg methods[] = {{"flush", l_flush}, {NULL, NULL}};

static const Kind queue_kind = {.name = "queue",
                                .size = sizeof(Queue *),
                                .drop = drop,
                                .identity = identity,
                                .fields = fields,
                                .info = {{query, info}},
                                .methods = methods};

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

/* Takes over one reference to the handle, also on failure. */
static cl_int adopt(Context *context, cl_device_id device, cl_command_queue handle,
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
  State *state = context->state;
  *queue = (Queue){.refs = 1,
                   .state = state,
                   .context = context_retain(context),
                   .handle = handle,
                   .own_handle = handle,
                   .device = device,
                   .in_order = !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
                   .is_profiling = properties & CL_QUEUE_PROFILING_ENABLE,
                   .has_float64 = double_width > 0,
                   .has_groups = largest_group > 1,
                   .alignment = bits >= 1024 ? bits / 8 : 128,
                   .next = state->queues};
  state->queues = *result = queue;
  state->stats.objects++;
  return CL_SUCCESS;
}

Queue *queue_push_new(lua_State *L, Context *context, cl_device_id device,
                      cl_command_queue_properties properties) {
  Queue **self = object_new(L, &queue_kind);
  queues_sweep(context->state);
  cl_int status = CL_SUCCESS;
  process_save_signals();
  cl_command_queue handle = cl.CreateCommandQueue(context->handle, device, properties, &status);
  process_restore_signals();
  check_status(L, status, "create a queue");
  check_status(L, adopt(context, device, handle, properties, self), "create a queue");
  return *self;
}

Queue *queue_push_handle(lua_State *L, cl_command_queue handle) {
  Queue **self = object_new(L, &queue_kind);
  for (Queue *known = state_of(L)->queues; known; known = known->next)
    if (known->handle == handle || known->own_handle == handle) return *self = queue_retain(known);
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
  check_status(L, adopt(context, device, handle, properties, self), "use the queue");
  context->state->has_shared_queues = true;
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
  queues_sweep(queue->state);
  queue_report_failure(L, queue);
  check_status(L, status, "finish the queue");
  return 0;
}

/* Every queue of the state, those that only linger included. */
static int l_queues(lua_State *L) {
  State *state = state_of(L);
  lua_newtable(L);
  for (lua_Integer place = 1;; place++) {
    /* Making the object can run finalizers that change the list, so walk it afresh. */
    Queue **self = object_new(L, &queue_kind), *queue = state->queues;
    for (lua_Integer i = 1; queue && i < place; i++) queue = queue->next;
    if (!queue) break;
    *self = queue_retain(queue);
    lua_rawseti(L, -2, place);
  }
  lua_pop(L, 1);
  return 1;
}

static int l_current(lua_State *L) {
  Queue *current = state_of(L)->current;
  if (current)
    queue_push(L, current);
  else
    lua_pushnil(L);
  return 1;
}

void queue_make_current(State *state, Queue *queue) {
  Queue *former = state->current;
  state->current = queue ? queue_retain(queue) : NULL;
  queue_release(former);
}

static int l_set_current(lua_State *L) {
  queue_make_current(state_of(L), lua_isnoneornil(L, 1) ? NULL : queue_check(L, 1));
  return 0;
}

static int l_target(lua_State *L) {
  Queue *queue = queue_check(L, 1);
  context_push_target(L, queue->context, queue->device);
  return 1;
}

void queue_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"queue", l_queue},
                                       {"queues", l_queues},
                                       {"finish", l_finish},
                                       {"current", l_current},
                                       {"set_current", l_set_current},
                                       {"device_cache", l_target},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  object_register(L, &queue_kind);
}
