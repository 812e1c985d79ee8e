#include "base/object.h"

#include <string.h>

#include "base/finalizer.h"
#include "base/printable.h"
#include "base/spelling.h"

typedef struct {
  const void *mark;
  const Kind *kind;
  State *state;
  bool released, dropped;
  union {
    void *pointer;
    int64_t integer;
    double real;
  } payload[];
} Object;

/* Marks objects, and the metatables of all kinds. */
static const char object_key = 0;

static Object *to_object(lua_State *L, int index) {
  Object *object = lua_touserdata(L, index);
  if (!object || lua_rawlen(L, index) < sizeof *object) return NULL;
  /* Another library's userdata may lie where an object was, but that one was released. */
  if (object->mark == &object_key && *(const char *)&object->released == 0) return object;
  if (!lua_getmetatable(L, index)) return NULL;
  bool is_ours = lua_rawgetp(L, -1, &object_key) != LUA_TNIL;
  lua_pop(L, 2);
  return is_ours ? object : NULL;
}

static Object *check_any(lua_State *L, int index) {
  Object *object = to_object(L, index);
  if (!object)
    fail(L, "expected a lunacl object, got %s; call methods with a colon", describe(L, index));
  return object;
}

static void *live_payload(lua_State *L, Object *object) {
  if (object->released) fail(L, "attempt to use a released %s", object->kind->name);
  if (os_has_forked || object->state->closed) state_of(L);
  return object->payload;
}

void *object_new(lua_State *L, const Kind *kind) {
  State *state = state_of(L);
  luaL_checkstack(L, LUA_MINSTACK, "too many lunacl objects at once");
  Object *object = lua_newuserdatauv(L, sizeof *object + kind->size, 1);
  memset(object, 0, sizeof *object + kind->size);
  object->mark = &object_key;
  object->kind = kind;
  object->state = state;
  lua_rawgetp(L, LUA_REGISTRYINDEX, kind);
  lua_setmetatable(L, -2);
  return object->payload;
}

void *object_test(lua_State *L, int index, const Kind *kind) {
  Object *object = to_object(L, index);
  return object && object->kind == kind ? live_payload(L, object) : NULL;
}

_Noreturn static void refuse(lua_State *L, int index, const char *kind) {
  fail(L, "expected %s %s, got %s", strchr("aeio", kind[0]) ? "an" : "a", kind, describe(L, index));
}

void *object_check(lua_State *L, int index, const Kind *kind) {
  void *self = object_test(L, index, kind);
  if (!self) refuse(L, index, kind->name);
  return self;
}

void object_check_named(lua_State *L, int index, const char *kind) {
  Object *object = to_object(L, index);
  if (!object || strcmp(object->kind->name, kind) != 0) refuse(L, index, kind);
}

bool object_is_released(lua_State *L, int index) {
  const Object *object = to_object(L, index);
  return object && object->released;
}

static void drop(Object *object) {
  object->released = true;
  if (object->dropped) return;
  object->dropped = true;
  if (object->kind->drop && !os_has_forked && !object->state->closed)
    object->kind->drop(object->payload);
}

void object_release(lua_State *L, int index) {
  Object *object = check_any(L, index);
  object->released = true;
  /* A user's finalizer or metamethod may have interrupted C code that is working on this very
     object, so there the payload stays until the collector takes it. */
  if (object->state->running_metamethods == 0 && !finalizer_is_running(L)) drop(object);
}

static int l_collect(lua_State *L) {
  drop(check_any(L, 1));
  return 0;
}

static int l_release(lua_State *L) {
  object_release(L, 1);
  return 0;
}

void object_push_attachments(lua_State *L, int index) {
  index = lua_absindex(L, index);
  if (lua_getiuservalue(L, index, 1) == LUA_TTABLE) return;
  lua_pop(L, 1);
  lua_newtable(L);
  lua_pushvalue(L, -1);
  lua_setiuservalue(L, index, 1);
}

/* Pushes the weak table from handles to the objects that gave them. */
static void push_givers(lua_State *L) {
  if (luaL_getsubtable(L, LUA_REGISTRYINDEX, "lunacl.handles")) return;
  lua_pushliteral(L, "v");
  lua_setfield(L, -2, "__mode");
  lua_pushvalue(L, -1);
  lua_setmetatable(L, -2);
}

const char *object_kind_of_handle(lua_State *L, void *handle) {
  push_givers(L);
  bool is_live = lua_rawgetp(L, -1, handle) != LUA_TNIL && !object_is_released(L, -1);
  const char *name = is_live ? check_any(L, lua_gettop(L))->kind->name : NULL;
  lua_pop(L, 2);
  return name;
}

void object_push_identity(lua_State *L, void *self) {
  lua_pushlightuserdata(L, check_any(L, 1)->kind->identity(self));
}

/* Remembers which object gave the handle, so that cl.wrap can check its kind. */
static void push_handle(lua_State *L, const Interface *interface, void *self) {
  interface->push_handle(L, self);
  push_givers(L);
  lua_pushvalue(L, 1);
  lua_rawsetp(L, -2, lua_touserdata(L, -3));
  lua_pop(L, 1);
}

/* The object is at index 1. */
static bool push_field(lua_State *L, const Interface *interface, void *self, const char *key) {
  for (const Field *field = interface->fields; field && field->name; field++) {
    if (*field->name != *key || strcmp(field->name, key) != 0) continue;
    field->push(L, self);
    return true;
  }
  if (interface->push_handle && strcmp(key, "handle") == 0) {
    push_handle(L, interface, self);
    return true;
  }
  for (const InfoTable *table = interface->info; table->query; table++)
    for (const InfoField *field = table->fields; field->name; field++) {
      if (!name_matches(field->name, key)) continue;
      info_push(L, table->query, self, field);
      return true;
    }
  return false;
}

/* The upvalues of the functions that serve one kind. */
enum { KIND_UPVALUE = 1, INTERFACE_UPVALUE, METHODS_UPVALUE };

static const Interface *own_interface(lua_State *L) {
  return lua_touserdata(L, lua_upvalueindex(INTERFACE_UPVALUE));
}

/* The first argument, which may have been released. */
static Object *check_own_kind(lua_State *L) {
  const Kind *kind = lua_touserdata(L, lua_upvalueindex(KIND_UPVALUE));
  Object *object = check_any(L, 1);
  if (object->kind != kind) refuse(L, 1, kind->name);
  return object;
}

/* Looks for a method, then for a field, and then asks the kind's hook. */
static int l_index(lua_State *L) {
  Object *object = check_own_kind(L);
  const Interface *interface = own_interface(L);
  lua_settop(L, 2);
  if (lua_type(L, 2) != LUA_TSTRING) return interface->index ? interface->index(L) : 0;
  lua_pushvalue(L, 2);
  if (lua_rawget(L, lua_upvalueindex(METHODS_UPVALUE)) != LUA_TNIL) return 1;
  if (push_field(L, interface, live_payload(L, object), lua_tostring(L, 2))) return 1;
  if (interface->field_hook) {
    lua_pushvalue(L, 1);
    lua_pushvalue(L, 2);
    hook_call(L, interface->field_hook, 2);
    if (!lua_isnil(L, -1)) return 1;
  }
  return spelling_index(L, object->kind->name);
}

static int l_info(lua_State *L) {
  void *self = live_payload(L, check_own_kind(L));
  const Interface *interface = own_interface(L);
  lua_newtable(L);
  printable_set(L);
  for (const InfoTable *table = interface->info; table->query; table++)
    for (const InfoField *field = table->fields; field->name; field++) {
      push_name(L, field->name);
      info_push(L, table->query, self, field);
      lua_rawset(L, -3);
    }
  for (const Field *field = interface->fields; field && field->name; field++) {
    field->push(L, self);
    lua_setfield(L, -2, field->name);
  }
  return 1;
}

static int l_equal(lua_State *L) {
  Object *a = to_object(L, 1), *b = to_object(L, 2);
  lua_pushboolean(L, a && b && a->kind == b->kind && a->kind->identity && !a->released &&
                         !b->released &&
                         a->kind->identity(a->payload) == a->kind->identity(b->payload));
  return 1;
}

static int l_tostring(lua_State *L) {
  Object *object = check_own_kind(L);
  if (!object->released) return l_printable_text(L);
  lua_pushfstring(L, "released %s", object->kind->name);
  return 1;
}

static int l_refuse_assignment(lua_State *L) {
  fail(L, "cannot set %s: the fields of %s are read-only", describe(L, 2), describe(L, 1));
}

static void push_metatable(lua_State *L, const Kind *kind, const Interface *interface) {
  static const luaL_Reg shared[] = {{"__gc", l_collect},
                                    {"__close", l_release},
                                    {"__eq", l_equal},
                                    {"__newindex", l_refuse_assignment},
                                    {NULL, NULL}};
  lua_newtable(L);
  luaL_setfuncs(L, shared, 0);
  if (interface->metamethods) luaL_setfuncs(L, interface->metamethods, 0);
  lua_pushboolean(L, true);
  lua_rawsetp(L, -2, &object_key);
  lua_pushfstring(L, "lunacl.%s", kind->name);
  lua_pushvalue(L, -1);
  lua_setfield(L, -3, "__name");
  lua_setfield(L, -2, "__metatable");
}

/* The table of methods is on top of the stack. */
static void push_closure(lua_State *L, lua_CFunction function, const Kind *kind,
                         const Interface *interface) {
  lua_pushlightuserdata(L, (void *)kind);
  lua_pushlightuserdata(L, (void *)interface);
  lua_pushvalue(L, -3);
  lua_pushcclosure(L, function, METHODS_UPVALUE);
}

void object_register(lua_State *L, const Kind *kind, const Interface *interface) {
  static const Interface empty = {0};
  if (!interface) interface = &empty;
  int module = lua_gettop(L), metatable = module + 1, methods = module + 2;
  push_metatable(L, kind, interface);

  lua_newtable(L);
  lua_pushcfunction(L, l_release);
  lua_setfield(L, methods, "release");
  if (interface->methods) luaL_setfuncs(L, interface->methods, 0);
  if (interface->info[0].query) {
    push_closure(L, l_info, kind, interface);
    lua_setfield(L, methods, "info");
  }
  push_closure(L, l_index, kind, interface);
  lua_setfield(L, metatable, "__index");
  push_closure(L, l_tostring, kind, interface);
  lua_setfield(L, metatable, "__tostring");

  lua_getfield(L, module, "methods");
  lua_pushvalue(L, methods);
  lua_setfield(L, -2, kind->name);
  lua_settop(L, metatable);
  lua_rawsetp(L, LUA_REGISTRYINDEX, kind);
}

/* The kind's name, or nil for any other value. */
static int l_kind(lua_State *L) {
  Object *object = to_object(L, 1);
  if (object)
    lua_pushstring(L, object->kind->name);
  else
    lua_pushnil(L);
  return 1;
}

static int l_is_released(lua_State *L) {
  lua_pushboolean(L, object_is_released(L, 1));
  return 1;
}

static int l_attachments(lua_State *L) {
  live_payload(L, check_any(L, 1));
  object_push_attachments(L, 1);
  return 1;
}

void object_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"kind", l_kind},
                                       {"is_released", l_is_released},
                                       {"attachments", l_attachments},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  lua_newtable(L);
  lua_setfield(L, -2, "methods");
}
