/* Being a good guest in the application's process: fork, exit, unloading and signals. */
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/exit_hooks.h"
#include "os/posix.h"

enum { SIGNAL_COUNT = 32 };

static pthread_mutex_t signals_lock = PTHREAD_MUTEX_INITIALIZER;
static struct sigaction saved_signals[SIGNAL_COUNT];
static sigset_t saved_mask;

const char *os_getenv(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

bool os_is_terminal(void) {
  return isatty(STDERR_FILENO);
}

static void note_fork(void) {
  os_has_forked = true;
}

void os_watch_process(void) {
  Dl_info module;
  if (dladdr(&saved_mask, &module))
    dlopen(module.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
  pthread_atfork(NULL, NULL, note_fork);
  atexit(exit_hooks_run);
}

void os_save_signals(void) {
  pthread_mutex_lock(&signals_lock);
  /* The threads that a driver starts inherit this, so a dead server cannot end the process. */
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &saved_mask);
  for (int number = 1; number < SIGNAL_COUNT; number++)
    sigaction(number, NULL, &saved_signals[number]);
}

/* Then another of the host's threads set it meanwhile. */
static bool is_in_main_program(void (*handler)(int)) {
  Dl_info found, program;
  return dladdr((void *)handler, &found) && dladdr(posix_main_program(), &program) &&
         found.dli_fbase == program.dli_fbase;
}

void os_restore_signals(void) {
  for (int number = 1; number < SIGNAL_COUNT; number++) {
    struct sigaction now;
    /* CPU drivers need their SIGFPE handler to survive a kernel that divides by zero. */
    if (number == SIGFPE || sigaction(number, NULL, &now) != 0) continue;
    if (now.sa_handler != saved_signals[number].sa_handler && !is_in_main_program(now.sa_handler))
      sigaction(number, &saved_signals[number], NULL);
  }
  pthread_sigmask(SIG_SETMASK, &saved_mask, NULL);
  pthread_mutex_unlock(&signals_lock);
}
