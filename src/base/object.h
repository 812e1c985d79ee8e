/* The userdata that every kind of object shares: lifetime, fields, methods and identity. */
#ifndef LUNACL_OBJECT_H
#define LUNACL_OBJECT_H

#include "base/hooks.h"
#include "base/info.h"
#include "base/state.h"

/* A kind of object: all that C code needs in order to make, check and free one. */
typedef struct {
  const char *name;
  size_t size;                   /* The payload has this many bytes, and starts zeroed. */
  void (*drop)(void *self);      /* It must accept a payload that was never filled in. */
  void *(*identity)(void *self); /* Two objects are equal if this gives the same for both. */
} Kind;

/* Pushes the value of a field. The object is at index 1, and `self` is its payload. */
typedef void (*PushField)(lua_State *L, void *self);

typedef struct {
  const char *name;
  PushField push;
} Field;

/* What Lua sees of a kind. It is separate, so that a higher layer can define it. */
typedef struct {
  const Field *fields;
  PushField push_handle; /* Reading a handle has effects, so `:info()` leaves this field out. */
  InfoTable info[3];
  const luaL_Reg *methods, *metamethods;
  lua_CFunction index; /* It is called for keys that are not strings. */
  Hook field_hook;     /* It is called for strings that name no method and no field. */
} Interface;

/* The `push_handle` of a kind whose identity is its OpenCL handle. */
void object_push_identity(lua_State *L, void *self);

/* Pushes an empty object and returns its payload. Make it first and fill it afterwards, so that
   an error in between leaks nothing. */
void *object_new(lua_State *L, const Kind *kind);

/* Both raise if the object was released. `object_test` gives NULL for any other value. */
void *object_test(lua_State *L, int index, const Kind *kind);
void *object_check(lua_State *L, int index, const Kind *kind);

void object_check_named(lua_State *L, int index, const char *kind);
bool object_is_released(lua_State *L, int index);
void object_release(lua_State *L, int index);

/* The kind of the live object whose `.handle` gave this, if there is one. */
const char *object_kind_of_handle(lua_State *L, void *handle);

/* Every object has a Lua table for what the Lua layer keeps with it. Pushes that. */
void object_push_attachments(lua_State *L, int index);

/* Creates the kind's metatable, and adds its methods to the module on top of the stack. The
   interface is NULL for a kind that can only be released. */
void object_register(lua_State *L, const Kind *kind, const Interface *interface);

void object_open(lua_State *L);

#endif
