/* Keeps the host from running far ahead of its devices: in time, in commands, and in the memory
   that queued work holds. Nothing here calls Lua. */
#ifndef LUNACL_THROTTLE_H
#define LUNACL_THROTTLE_H

#include "runtime/queue.h"

/* Counts a command that was just enqueued. If that fills a batch, waits for the batch before. */
void throttle_command(Queue *queue, const Cost *cost);

/* Call before allocating. Waits until queued work holds little memory that is otherwise unused. */
void throttle_memory(Pool *pool);

/* Waits until queued work holds no such memory. */
void throttle_free_memory(Pool *pool);

/* Waits for the fence, unless it may depend on something that the host has yet to do. Gives whether
   the fence is done. */
bool throttle_wait(Fence *fence);

#endif
