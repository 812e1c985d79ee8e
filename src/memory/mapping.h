/* Host memory that the driver owns: a mapped buffer or image, or pinned memory. */
#ifndef LUNACL_MAPPING_H
#define LUNACL_MAPPING_H

#include "memory/host.h"
#include "memory/storage.h"

/* Pushes an empty host that will unmap when released. Map the storage, then set the data. */
Host *mapping_new(lua_State *L, Queue *queue, Storage *storage, const DType *dtype, Access access);
void mapping_set_data(Host *host, void *data, size_t size);

static inline cl_map_flags mapping_flags(Access access) {
  return CL_MAP_READ | (access == WRITE ? CL_MAP_WRITE : 0);
}

void mapping_open(lua_State *L);

#endif
