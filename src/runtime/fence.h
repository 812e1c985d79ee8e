/* A fence is a point in a queue's work. It is what arrays order themselves by, and what Lua sees
   as an event. Commands that need no cl_event share their queue's open fence, which gets one only
   if somebody has to wait for it. */
#ifndef LUNACL_FENCE_H
#define LUNACL_FENCE_H

#include "runtime/gates.h"

enum { NAME_CAPACITY = 64 };

/* Memory that must outlive a command. Releasing it must not touch a Queue. */
typedef struct {
  void (*release)(void *data);
  void *data;
} Hold;

struct Fence {
  int refs;
  int owners; /* Lua objects among the references: they keep the cl_event after it is done */
  State *state;
  cl_context context;
  Queue *queue;   /* not counted; NULL once done, and for an event from no queue of ours */
  cl_event event; /* NULL while open */
  bool done, is_user, exposed, is_reported;
  bool is_overdue; /* a wait for it was given up; see throttle.c */
  cl_int failure;
  Gates *gates;
  Hold hold;
  Fence *next; /* in its queue's work in flight, or among the state's user events */
  char name[NAME_CAPACITY];
};

/* With GATED_VALUES, every write so far has been behind a user event, and so may be cancelled. */
typedef enum { VALUES, NO_VALUES, GATED_VALUES } Contents;

/* The uses of some memory that a later use may have to wait for. */
typedef struct {
  Fence *writer;
  Fence **readers; /* since the last write */
  int reader_count, reader_capacity;
  Contents contents;
} History;

void history_clear(History *history);

/* Stops at the first use that passes the test. */
bool history_any(const History *history, bool (*test)(Fence *fence));

/* Whether all the uses are over, whether any has failed, and whether any is behind an open gate. */
bool history_has_ended(const History *history);
bool history_has_failed(const History *history);
bool history_is_gated(const History *history);

/* Whether the work that was to give the memory its first values has been cancelled. */
bool history_lacks_values(const History *history);

/* NULL when out of memory. */
Fence *fence_new(State *state, cl_context context);
Fence *fence_retain(Fence *fence);
void fence_release(Fence *fence);

/* Makes a counted slot point to another fence, or to none. */
void fence_assign(Fence **slot, Fence *fence);

void fence_set_event(Fence *fence, cl_event event);
void fence_release_event(Fence *fence);
void fence_set_name(Fence *fence, const char *name);

/* Asks the driver, without waiting. An open fence is not done. */
bool fence_poll(Fence *fence);
void fence_mark_done(Fence *fence, cl_int failure);

/* Whether it is, or waits for, a user event that only this Lua state can end. */
bool fence_is_blocked(const Fence *fence);

/* Whether it is, or waits for, any event of the kinds in gates.h that has yet to end. */
bool fence_is_gated(Fence *fence);

/* Completes a user event, or fails it with a negative status. */
cl_int fence_end_user_event(Fence *fence, cl_int status);

#endif
