/* Threads and the clock. */
#include "os/os.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { NANOSECONDS_PER_SECOND = 1000000000 };

/* POSIX has no join with a time limit, so a thread says when it has ended. */
struct OsRunningThread {
  pthread_t id;
  void *(*run)(void *data);
  void *data;
  pthread_mutex_t lock;
  pthread_cond_t ending;
  bool has_ended;
};

void os_lock(OsMutex *mutex) {
  pthread_mutex_lock(mutex);
}

void os_unlock(OsMutex *mutex) {
  pthread_mutex_unlock(mutex);
}

static void *run_thread(void *self) {
  OsThread thread = self;
  thread->run(thread->data);
  pthread_mutex_lock(&thread->lock);
  thread->has_ended = true;
  pthread_cond_signal(&thread->ending);
  pthread_mutex_unlock(&thread->lock);
  return NULL;
}

bool os_thread_start(OsThread *thread, void *(*run)(void *), void *data, size_t stack_size) {
  if (!(*thread = malloc(sizeof **thread))) return false;
  **thread = (struct OsRunningThread){.run = run,
                                      .data = data,
                                      .lock = PTHREAD_MUTEX_INITIALIZER,
                                      .ending = PTHREAD_COND_INITIALIZER};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  /* macOS takes only whole pages. */
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);
  if (stack_size > 0) pthread_attr_setstacksize(&attributes, (stack_size + page - 1) / page * page);
  /* A new thread inherits the signals that its creator has blocked. */
  sigset_t all, former;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &former);
  bool has_started = pthread_create(&(*thread)->id, &attributes, run_thread, *thread) == 0;
  pthread_sigmask(SIG_SETMASK, &former, NULL);
  pthread_attr_destroy(&attributes);
  if (!has_started) free(*thread);
  return has_started;
}

void os_thread_join(OsThread thread) {
  pthread_join(thread->id, NULL);
  pthread_cond_destroy(&thread->ending);
  pthread_mutex_destroy(&thread->lock);
  free(thread);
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
  pthread_mutex_lock(&thread->lock);
  for (int error = 0; !thread->has_ended && error == 0;)
    error = pthread_cond_timedwait(&thread->ending, &thread->lock, &deadline);
  bool has_ended = thread->has_ended;
  pthread_mutex_unlock(&thread->lock);
  if (has_ended) os_thread_join(thread);
  return has_ended;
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
