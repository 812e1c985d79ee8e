/* Times every command, for cl.profile. Meanwhile each queue works through a profiling
 * profiling_queue. */
#ifndef LUNACL_PROFILER_H
#define LUNACL_PROFILER_H

#include "runtime/queue.h"

/* Before a command is enqueued: moves the queue to its profiling_queue, and makes room for one more
 * entry. */
cl_int profiler_prepare(Queue *queue);

/* Another library's work may be several commands, and `event` is the last one's. Then `opening` is
   the event of what went just before them; otherwise it is NULL. */
void profiler_add(Queue *queue, const char *name, cl_event opening, cl_event event);

/* Drops the entries, and moves the queues back. */
void profiler_stop(Runtime *runtime);

void profiler_open(lua_State *L);

#endif
