/* The data of the runtime and memory layers. These structs point to each other, so they are defined
   together, below the files that work on them. Each names its file.

       Runtime -> Context -> Pool -> Block <- Storage <- arrays and buffers
          |          ^                 |  ^
          v          |                 v  +-- Snapshot <- pending expressions
        Queue -------+              History
          |                            |
          +---------> Fence <----------+ */
#ifndef LUNACL_RUNTIME_H
#define LUNACL_RUNTIME_H

#include "base/state.h"
#include "types/layout.h"

typedef struct Runtime Runtime;
typedef struct Context Context;
typedef struct Queue Queue;
typedef struct Fence Fence;
typedef struct Block Block;
typedef struct Node Node;

enum { NAME_CAPACITY = 64 };

/* Frees some memory. It must not touch a Queue. */
typedef struct {
  void (*release)(void *data);
  void *data;
} Deleter;

/* fence.h: the external events that some work waits for. An external event is a user event, or one
   from another library. A set never changes, so it can be shared. NULL is the empty set. */
typedef struct {
  int refs, count;
  Fence *each[];
} EventSet;

/* fence.h: a point in a queue's work. Lua sees it as an event. A cl_event is costly, so commands
   that need none share their queue's open fence, which gets one only when somebody waits for it. */
struct Fence {
  int refs;
  int owners; /* The Lua objects among those references. They keep the cl_event when it is done. */
  Runtime *runtime;
  cl_context context;
  Queue *queue;   /* Not counted. It is NULL once the fence is done, and for an external event. */
  cl_event event; /* It is NULL while the fence is open. */
  bool done, is_user;
  bool exposed;     /* Other code has the cl_event, and so may end it. */
  bool is_reported; /* Its failure has been passed on to its queue. */
  bool is_overdue;  /* A wait for it was given up; see throttle.c. */
  cl_int failure;
  EventSet *external_events;
  Deleter keep_alive; /* It frees the host memory that the command used. */
  Fence *next;        /* In its queue's work in flight, or in the list of user events. */
  char name[NAME_CAPACITY];
};

typedef enum {
  VALUES,
  NO_VALUES,         /* Nothing has written the memory yet. */
  CANCELLABLE_VALUES /* Every write so far waits for an external event, so it may never happen. */
} Contents;

/* history.h: the uses of some memory that a later use may have to wait for. */
typedef struct {
  Fence *writer;
  Fence **readers; /* Those since the last write. */
  int reader_count, reader_capacity;
  Contents contents;
} History;

/* batch.h: consecutive commands on a queue, whose time is predicted and measured together. */
typedef struct {
  int refs;
  Fence *end;                           /* It is NULL until the batch is submitted. */
  double start;                         /* In seconds. The device began it no earlier. */
  double kernel_seconds, other_seconds; /* As predicted. */
  double correction;                    /* Measured over predicted time; 0 until it has ended. */
  size_t commands, held_bytes;
  bool wants_timing; /* It holds a kernel that has seldom been timed. */
} Batch;

/* batch.h: what is known of one kernel's speed. It starts zeroed. */
typedef struct {
  double seconds_per_unit;
  uint64_t launches;
  Batch *sample; /* A batch with this kernel, whose correction has yet to be applied. */
} Speed;

/* memory/storage.h: a pending expression's claim on the values that some bytes of a block had. */
typedef struct Snapshot {
  Block *block;
  Span span;    /* Where the bytes were in the storage. */
  size_t shift; /* How far they have moved toward the block's start, if they were copied out. */
  struct Snapshot *next, **link;
} Snapshot;

/* memory/storage.h: what the views of one array share. A write may move it to another block. */
typedef struct Storage {
  int refs;
  Block *block;
  int maps;                     /* How many host mappings of it are open. */
  struct Storage *next, **link; /* In the runtime's list of exposed storages. */
} Storage;

/* pool.h: one allocation of device memory. */
/* sharing.h: the host memory under a block. A device may work on a copy of it, so each side notes
   when it is ahead. */
typedef struct {
  void *data;
  Deleter owner;
  cl_command_queue queue; /* Its transfers block, so they must not be behind any other work. */
  bool is_host_ahead, is_device_ahead;
} SharedHost;

struct Block {
  int refs;
  Context *context; /* Counted while the block is in use, but not while it is in the pool. */
  cl_mem mem;
  size_t size, capacity;
  bool exposed; /* Other code has the cl_mem, so the block is never reused. */
  void *svm;    /* The shared virtual memory under `mem`, if there is any. */
  SharedHost *shared_host;
  Block *parent;            /* Counted. An image over a buffer is ordered as that buffer is. */
  Queue *application_queue; /* Counted. The application may enqueue its own work on it there. */
  History history;
  Snapshot *snapshots;
  Block *next;
};

enum { CLASSES_PER_DOUBLING = 32, SIZE_CLASSES = 64 * CLASSES_PER_DOUBLING };

/* pool.h: a context's free blocks, by size. */
typedef struct {
  Runtime *runtime;
  cl_context context;
  cl_mem_flags flags;
  size_t largest, total; /* The limits that hold on every device of the context, in bytes. */
  size_t live, pooled;   /* The bytes in use, and those kept for reuse. */
  /* Blocks that were given back to the driver, which keeps them until their queued work ends. */
  Block *draining, **draining_end;
  size_t draining_bytes;
  size_t most_live, peak; /* The peak counts the draining bytes too. */
  Block *free[SIZE_CLASSES];
} Pool;

/* context.h */
struct Context {
  int refs;
  Runtime *runtime;
  cl_context handle;
  int version; /* The platform's OpenCL version, as in 120. */
  cl_uint device_count;
  cl_device_id *devices;
  bool is_default;         /* The queues of its one device share it. */
  int device_caches;       /* A registry reference to a table, which must not refer back here. */
  int (*on_release)(void); /* It lets another library drop what it keeps for the context. */
  Speed matmul_speed;
  Pool pool;
  cl_mem staging; /* The pinned buffer of memory/staging.h, which is mapped at `staged`. */
  char *staged;
  Context *next;
};

/* graph/backlog.h */
enum { REMEMBERED_MISSES = 16 };
typedef struct {
  Node *latest;
  int count, heavy_count;
  size_t live_bytes;     /* The runtime's, when the first heavy node was made. */
  size_t freed_count;    /* The nodes that were freed while in it, since the last cut. */
  int cuts_with_garbage; /* So many more cuts will expect such nodes. */
  uint64_t misses;       /* How many cuts in a row had no schedule. */
  uint64_t missed_hashes[REMEMBERED_MISSES];
} Backlog;

/* queue.h */
struct Queue {
  int refs; /* At 0 the queue stays until its work ends, so that a finalizer never blocks. */
  Runtime *runtime;
  Context *context;
  cl_command_queue handle;          /* Commands go here. */
  cl_command_queue original_handle; /* It differs from `handle` while a profile is taken. */
  cl_device_id device;
  bool in_order, is_profiling, has_float64;
  bool has_groups;                 /* A work-group can have more than one work-item. */
  bool is_shared_with_application; /* The application enqueues its own work on arrays here. */
  size_t alignment;                /* A sub-buffer must start at a multiple of this. */
  Fence *open;                     /* It covers the commands since the last that has an event. */
  Fence *first, *last;             /* The work in flight that has events, oldest first. */
  Fence *before_last;              /* It is NULL unless it is known. */
  EventSet *external_events;       /* Any of the queue's work waits for these. */
  EventSet *barrier_events;        /* A barrier waits for these, so every later command does. */
  Batch *submitted, *filling;      /* See throttle.h. */
  size_t unwaited_commands;        /* Those enqueued while `submitted` could not be waited for. */
  cl_int failure;                  /* The first failure that no wait has reported yet. */
  char failed[NAME_CAPACITY];      /* The name of the command that had it. */
  Backlog backlog;
  Queue *next;
};

typedef struct {
  cl_event opening, event; /* See `profiler_add`. */
  const void *queue;       /* It only tells queues apart, and may have been freed. */
  char name[NAME_CAPACITY];
} ProfiledCommand;

/* profiler.h */
typedef struct {
  ProfiledCommand *entries;
  size_t count, capacity;
  cl_int failure; /* Why a command is missing, if one is. */
} Profiler;

/* The root of all these, one for each Lua state. */
struct Runtime {
  struct {
    lua_Integer launches, allocations, objects;
  } stats;
  lua_State *keeper; /* An idle coroutine, for dropping registry references with no L at hand. */
  Context *contexts;
  Queue *queues, *current;
  Fence *user_events;    /* Those that have been neither completed nor failed. */
  Storage *exposed;      /* Those whose cl_mem other code has. */
  Profiler *profiler;    /* It is NULL unless a profile is being taken. */
  size_t live_bytes;     /* In blocks and in host memory. */
  size_t survived_bytes; /* The least that `live_bytes` has been since the last full collection. */
  size_t survived_heap;  /* The bytes of Lua's heap after the last full collection. */
  size_t stepped_bytes;  /* The least `live_bytes` since the last step of the collector. */
  lua_Integer survived_objects; /* The least of `stats.objects` since event.c last collected. */
  uint64_t stored_nodes;
  uint64_t graph_visit; /* Each walk over an expression marks its nodes with a new value of this. */
  Node *spare_nodes;    /* Freed nodes that are kept for reuse. */
  int spare_node_count;
  bool has_shared_queues;  /* Other code has the handle of a queue. */
  bool sync_launches;      /* LUNACL_DEBUG asks to wait for each launch. */
  const char *wait_notice; /* Why the next wait may be long; see notice.h. */
  OsExitHook exit_hook;
};

/* Raises if OpenCL cannot be used from this state any more. */
Runtime *runtime_of(lua_State *L);

/* The same with no check, for opening and closing the state. */
Runtime *runtime_unchecked(lua_State *L);

/* Opens the OpenCL loader unless the process has done so, or raises. */
void runtime_load_opencl(lua_State *L);

void runtime_open(lua_State *L);

#endif
