/* Errors for people: placed at the caller's line, with the bad value and a suggestion. */
#ifndef LUNACL_ERROR_H
#define LUNACL_ERROR_H

#include <lauxlib.h>

#include "base/status.h"
#include "os/os.h"

/* Raises at the innermost line that is not lunacl's own. */
_Noreturn void fail(lua_State *L, const char *format, ...) OS_PRINTF(2);

/* Whether a frame from lua_getstack is at a line of Lua that is not lunacl's own. It fills in the
   frame's source and line. */
bool is_users_line(lua_State *L, lua_Debug *frame);

/* Raises "cannot <action>: <reason> (CL_...)" unless the status is success. */
void check_status(lua_State *L, cl_int status, const char *action);

/* Raises unless the call can be made, saying what is lacking. */
#define REQUIRE(L, version, since, call) \
  require_call(L, version, since, cl.call != NULL, "cl" #call)
void require_call(lua_State *L, int version, int since, bool is_loaded, const char *name);

/* These push a string and return it. `suggest` takes a list of names, and gives
   " (did you mean 'x'?)" or nothing. */
const char *describe(lua_State *L, int index);
const char *suggest(lua_State *L, const char *word, int names_index);

lua_Integer check_integer(lua_State *L, int index, const char *what);
size_t check_size(lua_State *L, int index, const char *what);

/* Refuses arguments past the last, which would otherwise be lost. */
void check_arity(lua_State *L, const char *caller, int most);

/* The end of a message about an argument too many. May push values. */
const char *describe_extra(lua_State *L, int index);

void error_open(lua_State *L);

#endif
