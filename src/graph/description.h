/* A capture as Lua tables, for the scheduler; lua/lunacl/schedule/graph.lua has their fields. It is
   made from the key and the integers alone, so a schedule can depend on nothing else. */
#ifndef LUNACL_DESCRIPTION_H
#define LUNACL_DESCRIPTION_H

#include "graph/capture.h"

void description_push(lua_State *L, const Capture *capture);

#endif
