/* OpenCL's status codes. */
#ifndef LUNACL_STATUS_H
#define LUNACL_STATUS_H

#include "base/loader.h"

/* lunacl's own status for a wait on a user event that only the waiting Lua state could end. */
enum { STATUS_DEADLOCK = -9000 };

/* Gives "CL_...", or NULL for a code that OpenCL does not define. */
const char *status_name(cl_int status);

bool status_is_out_of_memory(cl_int status);

/* The remote device for which this thread last got CL_DEVICE_NOT_AVAILABLE, or NULL. Errors name
   it. The text must never be freed. */
void status_set_lost_device(const char *description);
const char *status_lost_device(void);

#endif
