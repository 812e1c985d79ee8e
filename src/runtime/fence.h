/* Fences, and the sets of external events that they wait for. runtime.h describes both. */
#ifndef LUNACL_FENCE_H
#define LUNACL_FENCE_H

#include "runtime/runtime.h"

/* Gives NULL when out of memory. */
Fence *fence_new(Runtime *runtime, cl_context context);
Fence *fence_retain(Fence *fence);
void fence_release(Fence *fence);

/* Makes a counted slot point to another fence, or to none. */
void fence_assign(Fence **slot, Fence *fence);

void fence_set_event(Fence *fence, cl_event event);
void fence_release_event(Fence *fence);
void fence_set_name(Fence *fence, const char *name);

/* Asks the driver whether the fence is done, without waiting. An open fence is not done. */
bool fence_poll(Fence *fence);
void fence_mark_done(Fence *fence, cl_int failure);

/* Whether it is, or waits for, a user event that only this Lua state can end. Waiting for such a
   fence would never return. */
bool fence_would_deadlock(const Fence *fence);

/* Whether it is, or waits for, any external event that has yet to end. */
bool fence_awaits_external_event(Fence *fence);

/* Completes a user event, or fails it with a negative status. */
cl_int fence_end_user_event(Fence *fence, cl_int status);

/* Makes a counted slot point to another set. */
void event_set_assign(EventSet **slot, EventSet *set);

/* These put a larger set in the slot. When out of memory, they leave it as it is. */
void event_set_add(EventSet **slot, Fence *event);
void event_set_merge(EventSet **slot, EventSet *others);

int event_set_count(const EventSet *set);
bool event_set_has(const EventSet *set, const Fence *event);

/* Whether any of the events has yet to end. */
bool event_set_is_pending(const EventSet *set);

/* Whether any of them is a user event that only this Lua state can end. */
bool event_set_would_deadlock(const EventSet *set);

#endif
