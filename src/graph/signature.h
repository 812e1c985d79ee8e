/* Lua tables keyed by signature, in which a plan is looked up without making a string. Beside each
   entry, such a table maps the signature's hash to the signature. */
#ifndef LUNACL_SIGNATURE_H
#define LUNACL_SIGNATURE_H

#include "graph/plan.h"

/* Pushes the plan's entry in the table on top of the stack, and gives its type. Never raises. */
int signature_push_entry(lua_State *L, const Plan *plan);

/* Pops a signature and, above it, a value, and enters them in the table. */
void signature_set_entry(lua_State *L, int table);

#endif
