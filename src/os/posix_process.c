#include "os/process.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <time.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <sys/syscall.h>
#endif

enum { SIGNAL_COUNT = 32 };

bool process_forked;

static pthread_mutex_t signals_lock = PTHREAD_MUTEX_INITIALIZER;
static struct sigaction saved_signals[SIGNAL_COUNT];
static sigset_t saved_mask;

static pthread_mutex_t hooks_lock = PTHREAD_MUTEX_INITIALIZER;
static ExitHook *hooks;

static void note_fork(void) {
  process_forked = true;
}

/* Other threads' states may be running, so only this thread's are touched. */
static void run_exit_hooks(void) {
  if (process_forked) return;
  pthread_mutex_lock(&hooks_lock);
  for (ExitHook *hook = hooks; hook; hook = hook->next)
    if (hook->thread == (unsigned long)pthread_self()) hook->run(hook->data);
  pthread_mutex_unlock(&hooks_lock);
}

#ifdef __GLIBC__
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
int __cxa_thread_atexit_impl(void (*run)(void *), void *data, void *module);

static void run_exit_hooks_early(void *unused) {
  (void)unused;
  run_exit_hooks();
}

/* A driver that is still compiling crashes once its static objects are destroyed, and some of
   those go before any atexit handler of ours. The main thread's own destructors run first. */
static void watch_main_thread(void) {
  static bool watching;
  if (syscall(SYS_gettid) != getpid() || watching) return;
  watching = true;
  __cxa_thread_atexit_impl(run_exit_hooks_early, NULL, &hooks);
}
#else
static void watch_main_thread(void) {}
#endif

void process_adopt(void) {
  Dl_info module;
  if (dladdr(&hooks, &module)) dlopen(module.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
  pthread_atfork(NULL, NULL, note_fork);
  atexit(run_exit_hooks);
}

void process_save_signals(void) {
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

void process_restore_signals(void) {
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

static bool start_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                         void *data) {
  sigset_t all, former;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &former);
  bool has_started = pthread_create(thread, attributes, run, data) == 0;
  pthread_sigmask(SIG_SETMASK, &former, NULL);
  return has_started;
}

bool process_start_thread(pthread_t *thread, void *(*run)(void *), void *data) {
  return start_thread(thread, NULL, run, data);
}

bool process_start_thread_with_stack(pthread_t *thread, void *(*run)(void *), void *data,
                                     size_t stack_size) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_size);
  bool has_started = start_thread(thread, &attributes, run, data);
  pthread_attr_destroy(&attributes);
  return has_started;
}

double process_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void process_add_exit_hook(ExitHook *hook) {
  pthread_mutex_lock(&hooks_lock);
  watch_main_thread();
  hook->thread = (unsigned long)pthread_self();
  hook->next = hooks;
  hooks = hook;
  pthread_mutex_unlock(&hooks_lock);
}

void process_remove_exit_hook(ExitHook *hook) {
  pthread_mutex_lock(&hooks_lock);
  ExitHook **link = &hooks;
  while (*link && *link != hook) link = &(*link)->next;
  if (*link) *link = hook->next;
  pthread_mutex_unlock(&hooks_lock);
}
