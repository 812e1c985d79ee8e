#include "base/list.h"

#include <string.h>

/* A copy of this many entries takes 4 GiB. */
enum { LONGEST_PROXY = 1 << 28 };

static int l_copy_proxy(lua_State *L) {
  lua_len(L, 1);
  size_t length = check_size(L, -1, "the length that __len gives");
  if (length > LONGEST_PROXY)
    fail(L, "a list with __len has at most %d entries, got %zu", LONGEST_PROXY, length);
  lua_newtable(L);
  for (lua_Integer i = 1; i <= (lua_Integer)length; i++) {
    if (lua_geti(L, 1, i) == LUA_TNIL)
      fail(L, "entry %lld of the list is nil, but __len gives %zu", i, length);
    lua_rawseti(L, -2, i);
  }
  return 1;
}

/* Without __len the length is unknown, so a table whose __index has entries is refused. */
static int l_check_unmeasured(lua_State *L) {
  if (lua_geti(L, 1, 1) != LUA_TNIL)
    fail(L, "the list's entries come from __index, so it needs __len too");
  lua_settop(L, 1);
  return 1;
}

static bool has_metafield(lua_State *L, int index, const char *name) {
  if (luaL_getmetafield(L, index, name) == LUA_TNIL) return false;
  lua_pop(L, 1);
  return true;
}

/* The metamethods could release an object that the C function at hand is working on. */
static void replace_by_call(lua_State *L, int index, lua_CFunction read) {
  State *state = state_of(L);
  lua_pushcfunction(L, read);
  lua_pushvalue(L, index);
  state->running_metamethods++;
  int status = lua_pcall(L, 1, 1, 0);
  state->running_metamethods--;
  if (status != LUA_OK) lua_error(L);
  lua_replace(L, index);
}

size_t list_length(lua_State *L, int index) {
  index = lua_absindex(L, index);
  luaL_checkstack(L, 2, NULL);
  if (has_metafield(L, index, "__len")) replace_by_call(L, index, l_copy_proxy);
  size_t length = lua_rawlen(L, index);
  if (length == 0 && has_metafield(L, index, "__index"))
    replace_by_call(L, index, l_check_unmeasured);
  return length;
}

/* The key and its value are on top of the stack. */
static const char *push_key_problem(lua_State *L, lua_Integer length) {
  if (lua_type(L, -2) != LUA_TSTRING)
    return lua_pushfstring(L,
                           "a list has keys from 1 with no gap, but this has %s after %I entries",
                           describe(L, -2), length);
  /* table.pack counts its values in `n`. */
  if (strcmp(lua_tostring(L, -2), "n") != 0)
    return lua_pushfstring(L, "a list cannot have the key %s; options go in a table of their own",
                           describe(L, -2));
  if (lua_isinteger(L, -1) && lua_tointeger(L, -1) == length) return NULL;
  return lua_pushfstring(L, "the list has %I entries, but its n is %s", length, describe(L, -1));
}

const char *list_problem(lua_State *L, int index) {
  index = lua_absindex(L, index);
  lua_Integer length = (lua_Integer)list_length(L, index);
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    if (lua_isinteger(L, -2) && (lua_Unsigned)lua_tointeger(L, -2) - 1 < (lua_Unsigned)length)
      continue;
    const char *problem = push_key_problem(L, length);
    if (problem) return problem;
  }
  return NULL;
}

size_t list_check(lua_State *L, int index) {
  index = lua_absindex(L, index);
  const char *problem = list_problem(L, index);
  if (problem) fail(L, "%s", problem);
  return lua_rawlen(L, index);
}

/* (value) gives it back, or a plain copy of a proxy. Raises for a table that is no list. */
static int l_check_list(lua_State *L) {
  lua_settop(L, 1);
  if (lua_istable(L, 1)) list_check(L, 1);
  return 1;
}

/* (value) gives it back, or a plain copy of a proxy. */
static int l_plain(lua_State *L) {
  lua_settop(L, 1);
  if (lua_istable(L, 1)) list_length(L, 1);
  return 1;
}

void list_open(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"check_list", l_check_list}, {"plain", l_plain}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
