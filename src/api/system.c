#include "api/system.h"

#include <stdio.h>

#include "base/object.h"

static int l_seconds(lua_State *L) {
  lua_pushnumber(L, os_seconds());
  return 1;
}

static int l_getenv(lua_State *L) {
  lua_pushstring(L, os_getenv(luaL_checkstring(L, 1)));
  return 1;
}

static int l_is_terminal(lua_State *L) {
  lua_pushboolean(L, os_is_terminal());
  return 1;
}

static int l_log(lua_State *L) {
  (void)fputs(luaL_checkstring(L, 1), stderr);
  return 0;
}

/* 64-bit FNV-1a: it finds damage, and is no defence against forgery. */
static int l_checksum(lua_State *L) {
  size_t size = 0;
  const unsigned char *bytes = (const unsigned char *)luaL_checklstring(L, 1, &size);
  uint64_t hash = 0xcbf29ce484222325;
  for (size_t i = 0; i < size; i++) hash = (hash ^ bytes[i]) * 0x100000001b3;
  lua_pushinteger(L, (lua_Integer)hash);
  return 1;
}

void system_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"seconds", l_seconds},         {"getenv", l_getenv},
                                       {"is_terminal", l_is_terminal}, {"log", l_log},
                                       {"checksum", l_checksum},       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  lua_pushstring(L, os_name);
  lua_setfield(L, -2, "system");
  lua_pushstring(L, os_opencl_advice);
  lua_setfield(L, -2, "opencl_advice");
}
