/* What it takes to be a good guest in a process: fork, exit, unloading and signals. */
#ifndef LUNACL_PROCESS_H
#define LUNACL_PROCESS_H

#include <pthread.h>
#include <stdbool.h>

/* True in the child of a fork made after the loader was opened. Drivers hang there. */
extern bool process_forked;

/* Call once, when the loader opens: pins this module in memory and starts watching for forks. */
void process_adopt(void);

/* Drivers replace the host's signal handlers while they set up. Bracket such calls with these. */
void process_save_signals(void);
void process_restore_signals(void);

/* Starts a thread on which none of the host's signals can land. */
bool process_start_thread(pthread_t *thread, void *(*run)(void *), void *data);
bool process_start_thread_with_stack(pthread_t *thread, void *(*run)(void *), void *data,
                                     size_t stack_size);

/* Wall time, from an arbitrary start. */
double process_seconds(void);

typedef struct ExitHook {
  void (*run)(void *data);
  void *data;
  unsigned long thread;
  struct ExitHook *next;
} ExitHook;

/* Runs the hook if the calling thread ends the process without closing its Lua state. */
void process_add_exit_hook(ExitHook *hook);
void process_remove_exit_hook(ExitHook *hook);

#endif
