/* Buffers that use host memory as their own (CL_MEM_USE_HOST_PTR). */
#ifndef LUNACL_SHARING_H
#define LUNACL_SHARING_H

#include "memory/host.h"

/* Puts a counted storage over the host's memory in `slot`. That memory lives as long as either. */
void sharing_begin(lua_State *L, Host *host, Queue *queue, Storage **slot);

#endif
