#include "api/wrap.h"

#include <string.h>

#include "api/image.h"
#include "api/kernel.h"
#include "runtime/device.h"
#include "runtime/event.h"
#include "runtime/program.h"

/* Pushes a queue of the context: the current one, or any that is in use, or a new one. */
static Queue *push_queue_for(lua_State *L, cl_int status, const cl_context *handle) {
  check_status(L, status, "use that handle");
  Context *context = context_push_handle(L, *handle);
  Queue *queue = context->state->current;
  if (!queue || queue->context != context)
    for (queue = context->state->queues; queue && (queue->context != context || queue->refs == 0);)
      queue = queue->next;
  return queue ? queue_push(L, queue) : queue_push_new(L, context, context->devices[0], 0);
}

static void push_kind(lua_State *L, const char *kind, void *handle) {
  cl_context context = NULL;
  if (strcmp(kind, "device") == 0) {
    device_push(L, handle);
  } else if (strcmp(kind, "context") == 0) {
    context_push_handle(L, handle);
  } else if (strcmp(kind, "queue") == 0) {
    queue_push_handle(L, handle);
  } else if (strcmp(kind, "event") == 0) {
    event_push_handle(L, handle);
  } else if (strcmp(kind, "program") == 0) {
    cl_int status = cl.GetProgramInfo(handle, CL_PROGRAM_CONTEXT, sizeof context, &context, NULL);
    program_push(L, handle, &(Home){push_queue_for(L, status, &context), false});
  } else if (strcmp(kind, "kernel") == 0) {
    cl_int status = cl.GetKernelInfo(handle, CL_KERNEL_CONTEXT, sizeof context, &context, NULL);
    kernel_push_handle(L, handle, &(Home){push_queue_for(L, status, &context), false});
  } else {
    cl_int status = cl.GetMemObjectInfo(handle, CL_MEM_CONTEXT, sizeof context, &context, NULL);
    Queue *queue = push_queue_for(L, status, &context);
    if (strcmp(kind, "image") == 0)
      image_push_handle(L, queue, handle);
    else
      buffer_push_handle(L, queue, handle);
  }
}

void wrap_push(lua_State *L, const char *kind, void *handle) {
  char reason[1024];
  state_of(L);
  if (!handle) fail(L, "the %s's handle is null", kind);
  if (!loader_open(reason, sizeof reason)) fail(L, "%s", reason);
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
  const char *kind = luaL_checkstring(L, 1);
  if (!lua_islightuserdata(L, 2))
    fail(L, "wrap: the handle must be a light userdata, got %s", describe(L, 2));
  const char *known = object_kind_of_handle(L, lua_touserdata(L, 2));
  if (known && strcmp(known, kind) != 0)
    fail(L, "wrap: that handle belongs to a %s, not a %s", known, kind);
  wrap_push(L, kind, lua_touserdata(L, 2));
  return 1;
}

void wrap_open(lua_State *L) {
  lua_pushcfunction(L, l_wrap);
  lua_setfield(L, -2, "wrap");
}
