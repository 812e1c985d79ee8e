/* Events: fences as Lua sees them. */
#ifndef LUNACL_EVENT_H
#define LUNACL_EVENT_H

#include "runtime/command.h"

/* Pushes an empty event, for `Request.event` to fill. */
Fence **event_new(lua_State *L);

/* Pushes an event for a handle, which is retained. */
void event_push_handle(lua_State *L, cl_event handle);

/* The handle, for others to wait for or to end. */
cl_event event_expose(lua_State *L, int index);

/* Reads nil, an event or a list of events into the request. May push what keeps them alive. */
void event_read_waits(lua_State *L, int index, const Queue *queue, Request *request);

/* Waits, and raises if the work failed. */
void event_wait(lua_State *L, Fence *fence);

void event_open(lua_State *L);

#endif
