/* When a PoCL-Remote server dies, calls that need it never return, and that includes those which
   only allocate or release. So where such devices are configured, the loader's table is wrapped:
   each call for one of them runs on a thread of its own, and is given up if the device is lost.
   From then on its calls fail with CL_DEVICE_NOT_AVAILABLE. */
#ifndef LUNACL_REMOTE_H
#define LUNACL_REMOTE_H

/* Call once, when the table is filled. */
void remote_guard_calls(void);

#endif
