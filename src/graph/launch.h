/* What every launch shares, be it of a generated kernel, a user's kernel or another library's. */
#ifndef LUNACL_LAUNCH_H
#define LUNACL_LAUNCH_H

#include "runtime/queue.h"

/* Enqueues the work. If it fails, it must be safe to call again. */
typedef cl_int (*Enqueue)(void *work);

/* Enqueues the work, and tries once more if memory ran out and some could be freed. Then counts the
   launch, and waits for it if LUNACL_DEBUG asks for that. Finalizers may run, but it never raises.
 */
cl_int launch(lua_State *L, Queue *queue, Enqueue enqueue, void *work);

/* Whether the status says that the work-group size is wrong for the kernel or the device. */
bool launch_refused_group(cl_int status);

/* Raises unless the status is success. */
void launch_check(lua_State *L, cl_int status, const char *kernel_name);

#endif
