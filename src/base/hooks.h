/* Every call from the C core up into the Lua modules. lua/lunacl/init.lua puts their functions in
   the table `core.hooks`. */
#ifndef LUNACL_HOOKS_H
#define LUNACL_HOOKS_H

#include <lua.h>

/* A hook's key in that table is its name here, in lower case. */
typedef enum {
  NO_HOOK,
  HOOK_SCHEDULE,     /* (queue, description, refused kernel or nil) gives a schedule's fields. */
  HOOK_GET_BY_ARRAY, /* (array, mask or indices) gives the elements that they select. */
  HOOK_SET_BY_ARRAY, /* (array, mask or indices, values) writes those elements. */
  HOOK_TOSTRING,     /* (object or printable table) gives its text. */
  HOOK_UNKNOWN_NAME, /* (owner, name, function, line) may raise, with a better name. */
  HOOK_APPLY_TO_NUMBERS, /* (name, operands...) gives an elementwise function's Lua value. */
  HOOK_PROGRAM_KERNEL,   /* (program, name) gives the kernel. */
  HOOK_SHARDED_APPLY,    /* (function, operands...) calls the function for each piece. */
  HOOK_SHARDED_EVAL,     /* (sharded array) evaluates its pieces. */
  HOOK_SHARDED_GET,      /* (sharded array, index) gives the element or the view. */
  HOOK_SHARDED_FIELD,    /* (sharded array, name) gives the field. */
  HOOK_SHARDED_LENGTH,   /* (sharded array) gives the length of its first axis. */
  HOOK_WRAP              /* (kind, handle) gives an object, as cl.wrap does. */
} Hook;

/* Calls the hook with the top `count` values of the stack, which its one result replaces. */
void hook_call(lua_State *L, Hook hook, int count);

void hooks_open(lua_State *L);

#endif
