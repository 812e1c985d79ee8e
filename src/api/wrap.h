/* Objects for handles that were made elsewhere. Each retains its handle. */
#ifndef LUNACL_WRAP_H
#define LUNACL_WRAP_H

#include <lua.h>

typedef enum {
  WRAP_DEVICE,
  WRAP_CONTEXT,
  WRAP_QUEUE,
  WRAP_EVENT,
  WRAP_PROGRAM,
  WRAP_KERNEL,
  WRAP_BUFFER,
  WRAP_IMAGE,
  WRAP_PLATFORM,
  WRAP_SAMPLER
} WrapKind;

void wrap_push(lua_State *L, WrapKind kind, void *handle);

void wrap_open(lua_State *L);

#endif
