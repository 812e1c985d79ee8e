/* A line on the terminal that says why a wait is long. It appears after a second, and is erased
   when the wait ends. */
#ifndef LUNACL_NOTICE_H
#define LUNACL_NOTICE_H

#include <lua.h>
#include <stdbool.h>

/* Whether the program is the `lua` interpreter, and its standard error is a terminal. A host's
   terminal is the host's own. */
bool notice_is_wanted(lua_State *L);

/* Put these round a call that cannot raise. The text is a literal, or NULL for no notice. */
void notice_begin(const char *text);
void notice_end(const char *text);

/* The text for a build, or NULL if no notice is wanted. */
const char *notice_of_build(lua_State *L);

#endif
