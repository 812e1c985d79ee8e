/* The userdata that every kind of object shares: lifetime, fields, methods and identity. */
#ifndef LUNACL_OBJECT_H
#define LUNACL_OBJECT_H

#include "base/hooks.h"
#include "base/info.h"
#include "base/state.h"

typedef struct {
  const char *name;
  void (*push)(lua_State *L, void *self); /* the object is at index 1 */
} Field;

typedef struct {
  const char *name;
  size_t size;              /* of the payload, which starts zeroed */
  void (*drop)(void *self); /* must accept a payload that was never filled in */
  void *(*identity)(void *self);
  const Field *fields;
  InfoTable info[3];
  const luaL_Reg *methods, *metamethods;
  int (*index)(lua_State *L); /* for keys that are not strings */
  Hook field_hook, tostring_hook;
} Kind;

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

/* Creates the kind's metatable, and adds its methods to the module on top of the stack. */
void object_register(lua_State *L, const Kind *kind);

void object_open(lua_State *L);

#endif
