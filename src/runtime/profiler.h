/* Times every command, for cl.profile. Meanwhile each queue works through a profiling twin. */
#ifndef LUNACL_PROFILER_H
#define LUNACL_PROFILER_H

#include "runtime/queue.h"

/* Before a command is enqueued: moves the queue to its twin, and makes room for one more entry. */
cl_int recording_prepare(Queue *queue);

/* Another library's work may be several commands, and `event` is the last one's. Then `opening` is
   the event of what went just before them; otherwise it is NULL. */
void recording_add(Queue *queue, const char *name, cl_event opening, cl_event event);

/* Drops the entries, and moves the queues back. */
void recording_end(State *state);

void recording_open(lua_State *L);

#endif
