#include "base/printable.h"

#include <lauxlib.h>

#include "base/hooks.h"

static const char table_key = 0, shape_key = 0;

void printable_set(lua_State *L) {
  luaL_checkstack(L, 1, NULL);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &table_key);
  lua_setmetatable(L, -2);
}

void printable_set_shape(lua_State *L) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &shape_key);
  lua_setmetatable(L, -2);
}

bool printable_is_plain(lua_State *L, int index) {
  if (!lua_getmetatable(L, index)) return true;
  lua_rawgetp(L, LUA_REGISTRYINDEX, &table_key);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &shape_key);
  bool is_ours = lua_rawequal(L, -3, -2) || lua_rawequal(L, -3, -1);
  lua_pop(L, 3);
  return is_ours;
}

int l_printable_text(lua_State *L) {
  lua_settop(L, 1);
  hook_call(L, HOOK_TOSTRING, 1);
  return 1;
}

static bool has_entries_of(lua_State *L, int index, int other) {
  for (lua_pushnil(L); lua_next(L, other); lua_pop(L, 2)) {
    lua_pushvalue(L, -2);
    lua_rawget(L, index);
    if (!lua_rawequal(L, -1, -2)) return false;
  }
  return true;
}

static int l_equal(lua_State *L) {
  lua_pushboolean(L, lua_istable(L, 1) && lua_istable(L, 2) && has_entries_of(L, 1, 2) &&
                         has_entries_of(L, 2, 1));
  return 1;
}

/* (table) gives it back. */
static int l_printable(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  lua_settop(L, 1);
  printable_set(L);
  return 1;
}

static void register_metatable(lua_State *L, const void *key, const luaL_Reg *metamethods) {
  lua_newtable(L);
  luaL_setfuncs(L, metamethods, 0);
  lua_rawsetp(L, LUA_REGISTRYINDEX, key);
}

void printable_open(lua_State *L) {
  static const luaL_Reg of_tables[] = {{"__tostring", l_printable_text}, {NULL, NULL}};
  static const luaL_Reg of_shapes[] = {
      {"__tostring", l_printable_text}, {"__eq", l_equal}, {NULL, NULL}};
  register_metatable(L, &table_key, of_tables);
  register_metatable(L, &shape_key, of_shapes);
  lua_pushcfunction(L, l_printable);
  lua_setfield(L, -2, "printable");
}
