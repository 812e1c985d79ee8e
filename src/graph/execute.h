/* Runs a capture's schedule. Everything here may call Lua. */
#ifndef LUNACL_EXECUTE_H
#define LUNACL_EXECUTE_H

#include "graph/schedule.h"

/* Finishes the capture, pushes its schedule, and launches every step that has a kernel. */
const Schedule *execute(lua_State *L, Capture *capture);

/* Launches every step that has a kernel. Gives the one whose work-group was refused, counted from
   1, or 0. Only the last step writes an output, so it is then safe to start again. */
int execute_steps(lua_State *L, Capture *capture, const Schedule *schedule);

/* Launches one step. Gives false if the device refused the work-group and a smaller one might
   succeed. If it fails in any way, the capture's outputs are unchanged. */
bool execute_step(lua_State *L, Capture *capture, const Step *step, const KernelLaunch *given);

#endif
