/* Command queues, and the work that each has in flight. */
#ifndef LUNACL_QUEUE_H
#define LUNACL_QUEUE_H

#include "runtime/batch.h"
#include "runtime/context.h"

struct Queue {
  int refs; /* at 0 it lingers until its work ends, so that a finalizer never blocks */
  State *state;
  Context *context;
  cl_command_queue handle; /* where commands go: see recording.h */
  cl_command_queue own_handle;
  cl_device_id device;
  bool in_order, is_profiling, has_float64, has_groups;
  bool is_lent;               /* a host orders its own work on arrays by this queue */
  size_t alignment;           /* of a sub-buffer's start */
  Fence *open;                /* covers the commands since the last one with an event */
  Fence *first, *last;        /* those with events, oldest first */
  Fence *before_last;         /* NULL unless it is known */
  Gates *gates;               /* of all its work */
  Gates *barrier_gates;       /* those that hold up every later command */
  Batch *submitted, *filling; /* see throttle.h */
  size_t unwaited_commands; /* in later batches, while the submitted one could not be waited for */
  cl_int failure;           /* the first that no wait has reported yet */
  char failed[NAME_CAPACITY];
  Queue *next;
};

/* Where a buffer or a program works: on the queue it was given, else on the current queue if
   that is of its context, else on the queue that was current when it was made. */
typedef struct {
  Queue *queue;
  bool chosen;
} Home;

Queue *home_queue(const Home *home);

Queue *queue_retain(Queue *queue);
void queue_release(Queue *queue);

/* NULL stands for none. */
void queue_make_current(State *state, Queue *queue);

Queue *queue_push(lua_State *L, Queue *queue);
Queue *queue_push_new(lua_State *L, Context *context, cl_device_id device,
                      cl_command_queue_properties properties);

/* Pushes the object for a handle, which is retained if this state did not know it. */
Queue *queue_push_handle(lua_State *L, cl_command_queue handle);

Queue *queue_test(lua_State *L, int index);
Queue *queue_check(lua_State *L, int index);

/* Adds a fence that has its event to the work in flight. */
void queue_track(Queue *queue, Fence *fence);

/* The same for an event that no command stands for, if it is behind a gate; see cancel.h. Takes
   over the reference. */
void queue_keep_event(Queue *queue, cl_event event, Gates *gates);

/* The open fence, made if need be, which covers all the queue's work; NULL when out of memory. */
Fence *queue_open_fence(Queue *queue);

/* Call when a fence's last owner goes. If it is the latest, it gives up its event and is open
   again: drivers slow down when thousands of events are held. */
void queue_reopen(Fence *fence);

/* Gives the open fence an event, and starts the work that leads up to it. */
cl_int queue_seal(Queue *queue);

/* Lets go of the work that has ended. `drained` says that all of it has. */
void queue_retire(Queue *queue, bool drained);

/* Waits for the fence; the result says whether waiting worked, not whether the work did. */
cl_int queue_wait_for(Fence *fence);
cl_int queue_finish(Queue *queue);

/* Raises the first failure in the queue's work that nobody has been told of. */
void queue_report_failure(lua_State *L, Queue *queue);

/* Frees the queues that nothing refers to and whose work has ended. */
void queues_sweep(State *state);

/* Finishes every queue that can finish. */
void queues_finish(State *state);

void queue_open(lua_State *L);

#endif
