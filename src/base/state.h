/* Everything lunacl keeps for one Lua state. */
#ifndef LUNACL_STATE_H
#define LUNACL_STATE_H

#include "base/error.h"
#include "os/process.h"

typedef struct Context Context;
typedef struct Queue Queue;
typedef struct Fence Fence;
typedef struct Block Block;
typedef struct DType DType;
typedef struct Storage Storage;
typedef struct Recording Recording;

typedef struct State {
  struct {
    lua_Integer launches, allocations, objects;
  } stats;
  lua_State *keeper; /* an idle thread, for dropping registry references where no L is at hand */
  Context *contexts;
  Queue *queues, *current;
  Fence *user_events; /* those not yet completed or failed */
  Storage *exposed;   /* those whose handle others have */
  Recording *recording;
  void *spare_plan;
  DType *composite_types;
  size_t live_bytes;       /* in blocks and host memory */
  size_t survived_bytes;   /* the least live since the last full collection */
  uint64_t graph_visit;    /* stamps one walk over an expression graph */
  int running_metamethods; /* of lists that C code is reading; see list.c */
  bool has_shared_queues;  /* other code has the handle of a queue */
  bool sync_launches, closed;
  ExitHook exit_hook;
} State;

/* Raises if OpenCL cannot be used from this state any more. */
State *state_of(lua_State *L);

/* Makes the state unless it exists. `close` is its finalizer, and runs after every object's. */
State *state_open(lua_State *L, lua_CFunction close);

#endif
