#include "base/state.h"

#include <string.h>

static const char state_key = 0;

void *state_part(lua_State *L, const void *key, size_t size) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, key);
  void *part = lua_touserdata(L, -1);
  lua_pop(L, 1);
  if (part) return part;
  part = memset(lua_newuserdatauv(L, size, 0), 0, size);
  lua_rawsetp(L, LUA_REGISTRYINDEX, key);
  return part;
}

State *state_of(lua_State *L) {
  State *state = state_part(L, &state_key, sizeof *state);
  if (os_has_forked)
    fail(L, "OpenCL cannot be used after fork: the parent process had already used it; "
            "fork before the first use, or start a new process");
  if (state->closed) fail(L, "OpenCL cannot be used now: the Lua state is closing");
  return state;
}

void state_open(lua_State *L, lua_CFunction close) {
  state_part(L, &state_key, sizeof(State));
  lua_rawgetp(L, LUA_REGISTRYINDEX, &state_key);
  if (!lua_getmetatable(L, -1)) {
    lua_createtable(L, 0, 1);
    lua_pushcfunction(L, close);
    lua_setfield(L, -2, "__gc");
    lua_pushvalue(L, -1);
    lua_setmetatable(L, -3);
  }
  lua_pop(L, 2);
}
