/* Queues as Lua sees them. */
#ifndef LUNACL_QUEUE_OBJECT_H
#define LUNACL_QUEUE_OBJECT_H

#include "runtime/queue.h"

Queue *queue_push(lua_State *L, Queue *queue);
Queue *queue_push_new(lua_State *L, Context *context, cl_device_id device,
                      cl_command_queue_properties properties);

/* Pushes the object for a handle, which is retained if this state did not know it. */
Queue *queue_push_handle(lua_State *L, cl_command_queue handle);

Queue *queue_test(lua_State *L, int index);
Queue *queue_check(lua_State *L, int index);

void queue_open(lua_State *L);

#endif
