/* Threads and the clock. */
#include "os/os.h"

#include <signal.h>
#include <time.h>
#include <unistd.h>

enum { NANOSECONDS_PER_SECOND = 1000000000 };

void os_lock(OsMutex *mutex) {
  pthread_mutex_lock(mutex);
}

void os_unlock(OsMutex *mutex) {
  pthread_mutex_unlock(mutex);
}

bool os_thread_start(OsThread *thread, void *(*run)(void *), void *data, size_t stack_size) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (stack_size > 0) pthread_attr_setstacksize(&attributes, stack_size);
  /* A new thread inherits the signals that its creator has blocked. */
  sigset_t all, former;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &former);
  bool has_started = pthread_create(thread, &attributes, run, data) == 0;
  pthread_sigmask(SIG_SETMASK, &former, NULL);
  pthread_attr_destroy(&attributes);
  return has_started;
}

void os_thread_join(OsThread thread) {
  pthread_join(thread, NULL);
}

static struct timespec time_of(long nanoseconds) {
  return (struct timespec){.tv_sec = nanoseconds / NANOSECONDS_PER_SECOND,
                           .tv_nsec = nanoseconds % NANOSECONDS_PER_SECOND};
}

bool os_thread_join_within(OsThread thread, long milliseconds) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  struct timespec deadline = time_of(now.tv_nsec + milliseconds * 1000000);
  deadline.tv_sec += now.tv_sec;
  return pthread_timedjoin_np(thread, NULL, &deadline) == 0;
}

long os_core_count(void) {
  return sysconf(_SC_NPROCESSORS_ONLN);
}

double os_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void os_sleep(long microseconds) {
  struct timespec duration = time_of(microseconds * 1000);
  nanosleep(&duration, NULL);
}
