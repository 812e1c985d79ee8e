/* Runs a capture's schedule. Everything here may call Lua. */
#ifndef LUNACL_EXECUTE_H
#define LUNACL_EXECUTE_H

#include "graph/schedule.h"

/* Finishes the capture, pushes its schedule, and launches every step that has a kernel. */
const Schedule *execute(lua_State *L, Capture *capture);

/* Launches one step. Gives false if the device refused the work-group and a smaller one might
   succeed. If it fails in any way, the capture's outputs are unchanged. */
bool execute_step(lua_State *L, Capture *capture, const Step *step, const KernelLaunch *given);

#endif
