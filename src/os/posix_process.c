/* Being a good guest in the application's process: fork, exit, unloading and signals. */
#include "os/os.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <sys/syscall.h>
#endif

enum { SIGNAL_COUNT = 32 };

bool os_has_forked;

static pthread_mutex_t signals_lock = PTHREAD_MUTEX_INITIALIZER;
static struct sigaction saved_signals[SIGNAL_COUNT];
static sigset_t saved_mask;

static pthread_mutex_t hooks_lock = PTHREAD_MUTEX_INITIALIZER;
static OsExitHook *hooks;

static void note_fork(void) {
  os_has_forked = true;
}

/* Other threads' states may be running, so only this thread's are touched. */
static void run_exit_hooks(void) {
  if (os_has_forked) return;
  pthread_mutex_lock(&hooks_lock);
  for (OsExitHook *hook = hooks; hook; hook = hook->next)
    if (pthread_equal(hook->thread, pthread_self())) hook->run(hook->data);
  pthread_mutex_unlock(&hooks_lock);
}

#ifdef __GLIBC__
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
int __cxa_thread_atexit_impl(void (*run)(void *), void *data, void *module);

static void run_exit_hooks_early(void *unused) {
  (void)unused;
  run_exit_hooks();
}

/* A driver that is still compiling crashes once its static objects are destroyed, and some of those
   go before any atexit handler of ours. The main thread's own destructors run first. See
   QUIRK_CRASHES_AT_EXIT. */
static void watch_main_thread(void) {
  static bool watching;
  if (syscall(SYS_gettid) != getpid() || watching) return;
  watching = true;
  __cxa_thread_atexit_impl(run_exit_hooks_early, NULL, &hooks);
}
#else
static void watch_main_thread(void) {}
#endif

void os_watch_process(void) {
  Dl_info module;
  if (dladdr(&hooks, &module)) dlopen(module.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
  pthread_atfork(NULL, NULL, note_fork);
  atexit(run_exit_hooks);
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
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  return dladdr((void *)handler, &found) && dladdr((void *)getauxval(AT_PHDR), &program) &&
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

void os_add_exit_hook(OsExitHook *hook) {
  pthread_mutex_lock(&hooks_lock);
  watch_main_thread();
  hook->thread = pthread_self();
  hook->next = hooks;
  hooks = hook;
  pthread_mutex_unlock(&hooks_lock);
}

void os_remove_exit_hook(OsExitHook *hook) {
  pthread_mutex_lock(&hooks_lock);
  OsExitHook **link = &hooks;
  while (*link && *link != hook) link = &(*link)->next;
  if (*link) *link = hook->next;
  pthread_mutex_unlock(&hooks_lock);
}

void os_prefer_huge_pages(char *data, size_t size) {
#ifdef MADV_HUGEPAGE
  const size_t page = (size_t)2 << 20, skipped = (0 - (uintptr_t)data) % page;
  if (size >= 2 * page) madvise(data + skipped, (size - skipped) / page * page, MADV_HUGEPAGE);
#endif
}
