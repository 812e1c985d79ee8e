#include "graph/signature.h"

#include <string.h>

static lua_Integer hash_of(const char *text, size_t length) {
  uint64_t hash = length, word = 0;
  for (size_t at = 0; at + sizeof word <= length; at += sizeof word) {
    memcpy(&word, text + at, sizeof word);
    hash = (hash ^ hash >> 29 ^ word) * 0x9e3779b97f4a7c15U;
  }
  for (size_t at = length - length % sizeof word; at < length; at++)
    hash = hash * 131 + (unsigned char)text[at];
  return (lua_Integer)hash;
}

int signature_push_entry(lua_State *L, const Plan *plan) {
  size_t length = 0;
  int type = lua_rawgeti(L, -1, hash_of(plan->signature, plan->signature_length));
  const char *known = type == LUA_TSTRING ? lua_tolstring(L, -1, &length) : NULL;
  if (known && length == plan->signature_length && memcmp(known, plan->signature, length) == 0)
    return lua_rawget(L, -2);
  lua_pop(L, 1);
  lua_pushnil(L);
  return LUA_TNIL;
}

void signature_set_entry(lua_State *L, int table) {
  size_t length = 0;
  const char *text = luaL_checklstring(L, -2, &length);
  lua_pushvalue(L, -2);
  lua_rawseti(L, table, hash_of(text, length));
  lua_rawset(L, table);
}
