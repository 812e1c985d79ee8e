/* Failing a user event, and so cancelling the work behind it, in a way that every driver survives.

   PoCL 3.1 frees the event of a cancelled command while it still uses it, unless the application
   holds a reference. So each command behind a user event has an event (command.c), and that event
   is never released once it has failed (fence.c). */
#ifndef LUNACL_CANCEL_H
#define LUNACL_CANCEL_H

#include "runtime/fence.h"

cl_int cancel_user_event(Fence *user_event);

#endif
