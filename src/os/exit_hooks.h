/* The list of exit hooks, which is the same on every system. */
#ifndef LUNACL_EXIT_HOOKS_H
#define LUNACL_EXIT_HOOKS_H

#include "os/os.h"

void exit_hooks_add(OsExitHook *hook);

/* Other threads' states may be running, so this runs only the hooks of the calling thread. */
void exit_hooks_run(void);

#endif
