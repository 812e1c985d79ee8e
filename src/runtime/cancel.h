/* Failing a user event, and so cancelling the work behind it, in a way that every driver survives.
   Because of QUIRK_FREES_CANCELLED_EVENTS, each command behind a user event has an event
   (command.c), which on that driver is never released once it has failed (fence.c). */
#ifndef LUNACL_CANCEL_H
#define LUNACL_CANCEL_H

#include "runtime/fence.h"

cl_int cancel_user_event(Fence *user_event);

#endif
