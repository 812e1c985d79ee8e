/* Command queues, and the work that each has in flight. */
#ifndef LUNACL_QUEUE_H
#define LUNACL_QUEUE_H

#include "runtime/batch.h"
#include "runtime/context.h"

/* The queue that a buffer or a program uses. It is the one that the object was given, if any.
   Otherwise it is the current queue if that has the same context, or else the queue that was
   current when the object was made. */
typedef struct {
  Queue *queue;
  bool has_explicit_queue;
} DefaultQueue;

Queue *queue_to_use(const DefaultQueue *default_queue);

Queue *queue_retain(Queue *queue);
void queue_release(Queue *queue);

/* NULL stands for none. */
void queue_make_current(Runtime *runtime, Queue *queue);

/* Makes a counted queue for a handle. Takes over one reference to the handle, also on failure. */
cl_int queue_adopt(Context *context, cl_device_id device, cl_command_queue handle,
                   cl_command_queue_properties properties, Queue **result);

/* Adds a fence that has its event to the work in flight. */
void queue_track(Queue *queue, Fence *fence);

/* Does the same for a bare event, if it waits for a user event; see cancel.h. It takes over the
   reference. */
void queue_keep_event(Queue *queue, cl_event event, EventSet *external_events);

/* The open fence, made if need be, which covers all the queue's work; NULL when out of memory. */
Fence *queue_open_fence(Queue *queue);

/* Call when a fence's last owner goes. If it is the latest, it gives up its event and is open
   again: drivers slow down when thousands of events are held. */
void queue_reopen_fence(Fence *fence);

/* Gives the open fence an event, and starts the work that leads up to it. */
cl_int queue_flush(Queue *queue);

/* Lets go of the work that has ended. `drained` says that all of it has. */
void queue_retire(Queue *queue, bool drained);

/* Waits for the fence; the result says whether waiting worked, not whether the work did. */
cl_int queue_wait_for(Fence *fence);
cl_int queue_finish(Queue *queue);

/* Raises the first failure in the queue's work that nobody has been told of. */
void queue_report_failure(lua_State *L, Queue *queue);

/* Frees the queues that nothing refers to and whose work has ended. */
void queues_sweep(Runtime *runtime);

/* Finishes every queue that can finish. */
void queues_finish(Runtime *runtime);

#endif
