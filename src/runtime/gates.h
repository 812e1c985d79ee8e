/* The user events, and the events of other libraries, that some work is known to wait for. While
   one of them is open and only this Lua state can end it, waiting for that work would never end.
   A set never changes, so it is shared; NULL is the empty one. */
#ifndef LUNACL_GATES_H
#define LUNACL_GATES_H

#include "base/state.h"

typedef struct Gates Gates;

/* Makes a counted slot point to another set. */
void gates_assign(Gates **slot, Gates *gates);

/* Adds a user event, or another set. Out of memory, the slot stays as it is. */
void gates_add(Gates **slot, Fence *user_event);
void gates_join(Gates **slot, Gates *others);

int gates_count(const Gates *gates);
bool gates_have(const Gates *gates, const Fence *user_event);

/* Whether any has yet to end, and whether any can be ended only by this Lua state. */
bool gates_are_open(const Gates *gates);
bool gates_block(const Gates *gates);

#endif
