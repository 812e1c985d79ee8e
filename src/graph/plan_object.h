/* Plans as Lua sees them: how the generators bind arrays and launch routines. */
#ifndef LUNACL_PLAN_OBJECT_H
#define LUNACL_PLAN_OBJECT_H

#include "graph/plan.h"

/* Reads {queue, shape, order, row_length, in_place, inputs, dtypes, outputs, tables, device_caches}
   at index 1 into a zeroed request, which then points to `order`. */
void plan_read_request(lua_State *L, PlanRequest *request, int *order);

void plan_open(lua_State *L);
void plan_close(lua_State *L);

#endif
