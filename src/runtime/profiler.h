/* Times every command, for cl.profile. Meanwhile, commands go to a second OpenCL queue that has
   profiling enabled. */
#ifndef LUNACL_PROFILER_H
#define LUNACL_PROFILER_H

#include "runtime/queue.h"

/* Call before a command is enqueued. It switches to the profiling queue, and makes room for one
   more entry. */
cl_int profiler_prepare(Queue *queue);

/* Another library's work may be several commands, and `event` is the last one's. Then `opening` is
   the event of what went just before them; otherwise it is NULL. */
void profiler_add(Queue *queue, const char *name, cl_event opening, cl_event event);

/* Drops the entries, and moves the queues back. */
void profiler_stop(Runtime *runtime);

void profiler_open(lua_State *L);

#endif
