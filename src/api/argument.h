/* Lua values as kernel arguments, converted to the declared types. */
#ifndef LUNACL_ARGUMENT_H
#define LUNACL_ARGUMENT_H

#include "api/kernel.h"

/* Sets every argument from the stack, starting at `first`. */
void kernel_set_arguments(lua_State *L, Kernel *kernel, int first);

/* Raises "kernel 'k', argument 2 (float *x): <problem>". */
_Noreturn void kernel_refuse(lua_State *L, const Kernel *kernel, int place, const char *problem);

int l_kernel_set_args(lua_State *L);
int l_kernel_set_arg(lua_State *L);

void argument_open(lua_State *L);

#endif
