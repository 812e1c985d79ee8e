/* Threads and the clock. */
#include <process.h>
#include <stdlib.h>

#include "os/windows_text.h"

_Static_assert(sizeof(OsMutex) == sizeof(SRWLOCK), "an OsMutex holds an SRWLOCK");

struct OsRunningThread {
  HANDLE handle;
  void *(*run)(void *data);
  void *data;
};

void os_lock(OsMutex *mutex) {
  AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void os_unlock(OsMutex *mutex) {
  ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

static unsigned __stdcall run_thread(void *self) {
  OsThread thread = self;
  thread->run(thread->data);
  return 0;
}

bool os_thread_start(OsThread *thread, void *(*run)(void *), void *data, size_t stack_size) {
  if (!(*thread = malloc(sizeof **thread))) return false;
  **thread = (struct OsRunningThread){.run = run, .data = data};
  uintptr_t handle = _beginthreadex(NULL, (unsigned)stack_size, run_thread, *thread,
                                    STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
  (*thread)->handle = (HANDLE)handle; /* NOLINT(performance-no-int-to-ptr) */
  if (!handle) free(*thread);
  return handle != 0;
}

static bool join(OsThread thread, DWORD milliseconds) {
  if (WaitForSingleObject(thread->handle, milliseconds) != WAIT_OBJECT_0) return false;
  CloseHandle(thread->handle);
  free(thread);
  return true;
}

void os_thread_join(OsThread thread) {
  join(thread, INFINITE);
}

bool os_thread_join_within(OsThread thread, long milliseconds) {
  return join(thread, (DWORD)milliseconds);
}

long os_core_count(void) {
  return (long)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

double os_seconds(void) {
  LARGE_INTEGER ticks, frequency;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&frequency);
  return (double)ticks.QuadPart / (double)frequency.QuadPart;
}

/* A real sleep can take 15 ms, so one of less than a millisecond only lets other threads run. */
void os_sleep(long microseconds) {
  Sleep((DWORD)(microseconds / 1000));
}
