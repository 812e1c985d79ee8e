/* The commands on a user's buffers: read, write, copy, fill, map and migrate. */
#ifndef LUNACL_BUFFER_COMMAND_H
#define LUNACL_BUFFER_COMMAND_H

#include "api/buffer.h"
#include "runtime/command.h"

/* Reads the arguments that all such commands start with: (queue, events to wait for). Pushes the
   event that the command will give, and a few values under it. */
Queue *request_begin(lua_State *L, Request *request);

/* Three sizes from a list. */
void triple_check(lua_State *L, int index, size_t *triple);

/* The product of three sizes. */
double region_size(const size_t *region);

void buffer_command_open(lua_State *L);

#endif
