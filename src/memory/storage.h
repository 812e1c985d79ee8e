/* Views share a storage, and a storage points to a block. Pending expressions hold snapshots of
   blocks instead, and a write first moves the storage or the snapshots out of each other's way. */
#ifndef LUNACL_STORAGE_H
#define LUNACL_STORAGE_H

#include "runtime/command.h"
#include "types/layout.h"

void block_release(Block *block);

/* Raises. The storage goes straight into `slot`, which an object on the stack should own. */
void storage_create(lua_State *L, Queue *queue, size_t size, Storage **slot);

/* The same with no Lua call, and so with no collection. */
cl_int storage_try_create(Queue *queue, size_t size, Storage **slot);

/* A storage for an existing block; NULL when out of memory. */
Storage *storage_of_block(Block *block);
Storage *storage_retain(Storage *storage);
void storage_release(Storage *storage);

/* The exposed storage that has this handle, if any. */
Storage *storage_of_handle(const Runtime *runtime, cl_mem mem);

/* A counted storage for memory made elsewhere, which is retained. One handle has one storage. */
cl_int storage_adopt(Context *context, cl_mem mem, Storage **slot);

/* Notes that others have the handle. Detach the snapshots first. */
void storage_expose(Storage *storage);

/* Notes that the application works on the exposed storage through this queue. */
void storage_share_with_application(Storage *storage, Queue *queue);

/* Whether the application could read or write it without lunacl's knowledge. */
bool storage_is_shared(const Storage *storage);

/* Call before writing within the span. `overwrites` promises that every byte of it is written. */
cl_int storage_detach(Storage *storage, Queue *queue, Span span, bool overwrites);

/* Call before detaching, which may allocate a copy. Finalizers may run. */
void storage_make_room_to_detach(lua_State *L, const Storage *storage, Queue *queue);

/* The same, making room first and raising on failure. */
void storage_prepare_write(lua_State *L, Storage *storage, Queue *queue, Span span,
                           bool overwrites);

void snapshot_take(Snapshot *snapshot, Block *block, Span span);
void snapshot_release(Snapshot *snapshot);

#endif
