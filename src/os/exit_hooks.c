#include "os/exit_hooks.h"

bool os_has_forked;

static OsMutex hooks_lock = OS_MUTEX_INITIALIZER;
static OsExitHook *hooks;

/* Its address tells one thread from another. */
static _Thread_local char this_thread;

void exit_hooks_add(OsExitHook *hook) {
  os_lock(&hooks_lock);
  hook->thread = &this_thread;
  hook->next = hooks;
  hooks = hook;
  os_unlock(&hooks_lock);
}

void os_remove_exit_hook(OsExitHook *hook) {
  os_lock(&hooks_lock);
  OsExitHook **link = &hooks;
  while (*link && *link != hook) link = &(*link)->next;
  if (*link) *link = hook->next;
  os_unlock(&hooks_lock);
}

void exit_hooks_run(void) {
  if (os_has_forked) return;
  os_lock(&hooks_lock);
  for (OsExitHook *hook = hooks; hook; hook = hook->next)
    if (hook->thread == &this_thread) hook->run(hook->data);
  os_unlock(&hooks_lock);
}
