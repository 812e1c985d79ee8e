#include "base/spelling.h"

#include "base/error.h"
#include "base/hooks.h"

int spelling_index(lua_State *L, const char *owner) {
  lua_Debug frame;
  if (lua_type(L, 2) != LUA_TSTRING || !lua_getstack(L, 1, &frame) || !is_users_line(L, &frame))
    return 0;
  lua_pushstring(L, owner);
  lua_pushvalue(L, 2);
  lua_getinfo(L, "f", &frame);
  lua_pushinteger(L, frame.currentline);
  hook_call(L, HOOK_UNKNOWN_NAME, 4);
  return 0;
}

static int l_index(lua_State *L) {
  return spelling_index(L, lua_tostring(L, lua_upvalueindex(1)));
}

/* (table, its name in the reference) gives the table, which now reports its missing names. */
static int l_check_spelling(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  luaL_checkstring(L, 2);
  lua_settop(L, 2);
  lua_newtable(L);
  lua_insert(L, 2);
  lua_pushcclosure(L, l_index, 1);
  lua_setfield(L, 2, "__index");
  lua_setmetatable(L, 1);
  return 1;
}

void spelling_open(lua_State *L) {
  lua_pushcfunction(L, l_check_spelling);
  lua_setfield(L, -2, "check_spelling");
}
