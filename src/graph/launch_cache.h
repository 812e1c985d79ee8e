/* Each device's schedules, by the keys of their captures. The least recently used is evicted. */
#ifndef LUNACL_LAUNCH_CACHE_H
#define LUNACL_LAUNCH_CACHE_H

#include "graph/schedule.h"

/* Pushes a schedule that fits the capture, and has the scheduler write one if there is none. If the
   device has refused a work-group, `refused` is the schedule's step that had it, counted from 1,
   and that schedule is replaced. Otherwise it is 0. */
const Schedule *launch_cache_push(lua_State *L, Capture *capture, int refused);

/* Pushes a schedule that fits the capture, or else nil. */
const Schedule *launch_cache_push_known(lua_State *L, Capture *capture);

#endif
