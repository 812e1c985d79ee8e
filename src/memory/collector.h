/* Device bytes drive Lua's collector, which sees only the small userdata that own them. */
#ifndef LUNACL_COLLECTOR_H
#define LUNACL_COLLECTOR_H

#include "runtime/queue.h"

/* Call before allocating: collects if garbage may have piled up. `queue` is NULL for host memory.
   Finalizers run, so hold no pointer across it that the stack does not keep alive. */
void memory_make_room(lua_State *L, Queue *queue, size_t size);

/* Frees all that can be freed, if the status says that memory ran out. */
bool memory_recover(lua_State *L, cl_int status);

/* Evaluates a call that gives a status, and once more if memory could be recovered. */
#define WITH_RECOVERY(L, status, call) \
  do { \
    (status) = (call); \
    if (memory_recover((L), (status))) (status) = (call); \
  } while (0)

void memory_open(lua_State *L);

#endif
