#include "api/wrap.h"

#include <string.h>

#include "api/image.h"
#include "api/kernel.h"
#include "runtime/device.h"
#include "runtime/event.h"
#include "runtime/program.h"
#include "runtime/queue_object.h"
#include "runtime/sampler.h"

static const char *const kind_names[] = {"device",   "context", "queue",  "event",
                                         "program",  "kernel",  "buffer", "image",
                                         "platform", "sampler", NULL};

/* Pushes a queue of the context: the current one, or any that is in use, or a new one. */
static Queue *push_queue_for(lua_State *L, cl_int status, const cl_context *handle) {
  check_status(L, status, "use that handle");
  Context *context = context_push_handle(L, *handle);
  Queue *queue = context->runtime->current;
  if (!queue || queue->context != context)
    for (queue = context->runtime->queues;
         queue && (queue->context != context || queue->refs == 0);)
      queue = queue->next;
  return queue ? queue_push(L, queue) : queue_push_new(L, context, context->devices[0], 0);
}

static Queue *push_queue_for_memory(lua_State *L, cl_mem mem) {
  cl_context context = NULL;
  cl_int status = cl.GetMemObjectInfo(mem, CL_MEM_CONTEXT, sizeof context, &context, NULL);
  return push_queue_for(L, status, &context);
}

static void push_kind(lua_State *L, WrapKind kind, void *handle) {
  cl_context context = NULL;
  cl_int status;
  switch (kind) {
  case WRAP_PLATFORM: platform_push(L, handle); break;
  case WRAP_SAMPLER: sampler_push_handle(L, handle); break;
  case WRAP_DEVICE: device_push(L, handle); break;
  case WRAP_CONTEXT: context_push_handle(L, handle); break;
  case WRAP_QUEUE: queue_push_handle(L, handle); break;
  case WRAP_EVENT: event_push_handle(L, handle); break;
  case WRAP_PROGRAM:
    status = cl.GetProgramInfo(handle, CL_PROGRAM_CONTEXT, sizeof context, &context, NULL);
    program_push(L, handle, &(DefaultQueue){push_queue_for(L, status, &context), false});
    break;
  case WRAP_KERNEL:
    status = cl.GetKernelInfo(handle, CL_KERNEL_CONTEXT, sizeof context, &context, NULL);
    kernel_push_handle(L, handle, &(DefaultQueue){push_queue_for(L, status, &context), false});
    break;
  case WRAP_BUFFER: buffer_push_handle(L, push_queue_for_memory(L, handle), handle); break;
  case WRAP_IMAGE: image_push_handle(L, push_queue_for_memory(L, handle), handle); break;
  }
}

void wrap_push(lua_State *L, WrapKind kind, void *handle) {
  if (!handle) fail(L, "the %s's handle is null", kind_names[kind]);
  runtime_load_opencl(L);
  int top = lua_gettop(L);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  push_kind(L, kind, handle);
  lua_insert(L, top + 1);
  while (lua_gettop(L) > top + 1) {
    object_release(L, lua_gettop(L));
    lua_pop(L, 1);
  }
}

/* (kind, handle). Drivers crash on a handle of the wrong kind, so those that we know are checked.
 */
static int l_wrap(lua_State *L) {
  WrapKind kind = (WrapKind)luaL_checkoption(L, 1, NULL, kind_names);
  if (!lua_islightuserdata(L, 2))
    fail(L, "wrap: the handle must be a light userdata, got %s", describe(L, 2));
  const char *known = object_kind_of_handle(L, lua_touserdata(L, 2));
  if (known && strcmp(known, kind_names[kind]) != 0)
    fail(L, "wrap: that handle belongs to a %s, not a %s", known, kind_names[kind]);
  wrap_push(L, kind, lua_touserdata(L, 2));
  return 1;
}

void wrap_open(lua_State *L) {
  lua_pushcfunction(L, l_wrap);
  lua_setfield(L, -2, "wrap");
}
