/* Every enqueue goes through a Command, which orders it after the earlier uses of its blocks:

     Command command;
     command_begin(&command, queue, "name", request);
     command_use(&command, block, WRITE);
     status = command_ready(&command);
     if (status == CL_SUCCESS) status = cl.Enqueue...(..., COMMAND_EVENTS(command));
     return command_end(&command, status);

   No Lua call may come between begin and end. */
#ifndef LUNACL_COMMAND_H
#define LUNACL_COMMAND_H

#include "runtime/queue.h"

typedef enum { READ, WRITE } Access;

typedef struct {
  History *history;
  Access access;
} Use;

/* What a caller may ask of a command. */
typedef struct {
  Fence *const *after;
  size_t after_count;
  bool blocking;
  bool is_pinned;     /* The driver allocated the host memory. */
  Fence **event;      /* If set, it gets a counted fence for this command. */
  Deleter keep_alive; /* It runs when the work ends, but not if enqueueing fails. */
  size_t held_bytes;
  Use host; /* How the command uses host memory, if it does. */
} Request;

enum { INLINE_USES = 48 };

typedef struct {
  Queue *queue;
  const char *name;
  Request request;
  Cost cost; /* The caller fills this in if the command may take long. */
  cl_int status;
  Fence *fence;
  EventSet *external_events;
  cl_event event;
  cl_event opening; /* In a profile, the event just before another library's work. */
  bool wants_event;
  cl_event *waits;
  cl_uint wait_count;
  size_t use_count;
  Use uses[INLINE_USES], *more_uses;
} Command;

#define COMMAND_EVENTS(command) \
  (command).wait_count, (command).waits, (command).wants_event ? &(command).event : NULL

/* `request` may be NULL. */
void command_begin(Command *command, Queue *queue, const char *name, const Request *request);
void command_use(Command *command, Block *block, Access access);
cl_int command_ready(Command *command);
cl_int command_end(Command *command, cl_int status);

/* A command that does nothing but wait: for `request->after`, or else for the whole queue.
   A barrier also holds back the commands that follow it. */
cl_int command_marker(Queue *queue, bool is_barrier, Block *block, const Request *request);

/* A barrier that names a fence of its own queue, although the queue's order should be enough. */
cl_int command_barrier_after(Queue *queue, Fence *fence);

/* In place of `command_ready` and `command_end`, around work that takes no wait list. That work may
   put the event of its last command in `command->event`. */
cl_int command_ready_for_library(Command *command);
cl_int command_end_for_library(Command *command, cl_int status);

/* Makes whatever comes next on the queue wait for all earlier uses of the block. */
cl_int command_wait_for_block(Queue *queue, Block *block);

#endif
