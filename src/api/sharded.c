#include "api/sharded.h"

bool sharded_spread(lua_State *L) {
  int index = lua_gettop(L);
  while (index > 0 && !object_test(L, index, &sharded_kind)) index--;
  if (index == 0) return false;
  lua_Debug running;
  lua_getstack(L, 0, &running);
  lua_getinfo(L, "f", &running);
  lua_insert(L, 1);
  hook_call(L, HOOK_SHARDED_APPLY, lua_gettop(L));
  return true;
}

Array *sharded_first_piece(lua_State *L, int index) {
  if (!object_test(L, index, &sharded_kind)) return NULL;
  object_push_attachments(L, index);
  lua_rawgeti(L, -1, 1);
  Array *piece = array_check(L, -1);
  lua_pop(L, 2);
  return piece;
}

static int l_get(lua_State *L) {
  hook_call(L, HOOK_SHARDED_GET, 2);
  return 1;
}

static int l_length(lua_State *L) {
  lua_settop(L, 1);
  hook_call(L, HOOK_SHARDED_LENGTH, 1);
  return 1;
}

static int l_release(lua_State *L) {
  if (object_is_released(L, 1)) return 0;
  object_check(L, 1, &sharded_kind);
  object_push_attachments(L, 1);
  for (int piece = 1; lua_rawgeti(L, -1, piece) != LUA_TNIL; piece++) {
    object_release(L, lua_gettop(L));
    lua_pop(L, 1);
  }
  object_release(L, 1);
  return 0;
}

static int l_refuse(lua_State *L) {
  fail(L, "a sharded array cannot do that; use :set or :lt and the like, or :gather() it first");
}

static const luaL_Reg methods[] = {{"release", l_release}, {NULL, NULL}};

static const luaL_Reg metamethods[] = {{"__close", l_release},   {"__len", l_length},
                                       {"__newindex", l_refuse}, {"__lt", l_refuse},
                                       {"__le", l_refuse},       {NULL, NULL}};

const Kind sharded_kind = {.name = "sharded"};

static const Interface sharded_interface = {.methods = methods,
                                            .metamethods = metamethods,
                                            .index = l_get,
                                            .field_hook = HOOK_SHARDED_FIELD};

/* core.sharded(pieces) returns a sharded array, which keeps the list as its attachments. */
static int l_sharded(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  object_new(L, &sharded_kind);
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, -2, 1);
  return 1;
}

void sharded_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"sharded", l_sharded}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  object_register(L, &sharded_kind, &sharded_interface);
}
