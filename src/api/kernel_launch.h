/* Launching a user's kernel. */
#ifndef LUNACL_KERNEL_LAUNCH_H
#define LUNACL_KERNEL_LAUNCH_H

#include <lua.h>

int l_kernel_call(lua_State *L);
int l_kernel_enqueue(lua_State *L);

#endif
