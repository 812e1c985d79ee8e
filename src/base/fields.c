#include "base/fields.h"

#include "base/error.h"

size_t field_size(lua_State *L, int index, const char *key) {
  lua_getfield(L, index, key);
  size_t size = check_size(L, -1, key);
  lua_pop(L, 1);
  return size;
}

const char *field_string(lua_State *L, int index, const char *key) {
  if (lua_getfield(L, index, key) != LUA_TSTRING)
    fail(L, "%s must be a string, got %s", key, describe(L, -1));
  const char *text = lua_tostring(L, -1);
  lua_pop(L, 1);
  return text;
}

bool field_boolean(lua_State *L, int index, const char *key) {
  lua_getfield(L, index, key);
  bool value = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return value;
}

int field_option(lua_State *L, int index, const char *key, const char *const *names) {
  lua_getfield(L, index, key);
  int position = luaL_checkoption(L, -1, NULL, names);
  lua_pop(L, 1);
  return position;
}

void field_set_integer(lua_State *L, const char *key, lua_Integer value) {
  lua_pushinteger(L, value);
  lua_setfield(L, -2, key);
}

void field_set_string(lua_State *L, const char *key, const char *value) {
  lua_pushstring(L, value);
  lua_setfield(L, -2, key);
}
