#include "base/state.h"

#include <string.h>

static const char state_key = 0;

static State *find_state(lua_State *L) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &state_key);
  State *state = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return state;
}

State *state_of(lua_State *L) {
  State *state = find_state(L);
  if (process_forked)
    fail(L, "OpenCL cannot be used after fork: the parent process had already used it; "
            "fork before the first use, or start a new process");
  if (state->closed) fail(L, "OpenCL cannot be used now: the Lua state is closing");
  return state;
}

State *state_open(lua_State *L, lua_CFunction close) {
  State *state = find_state(L);
  if (state) return state;
  state = lua_newuserdatauv(L, sizeof *state, 1);
  memset(state, 0, sizeof *state);
  state->keeper = lua_newthread(L);
  lua_setiuservalue(L, -2, 1);
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, close);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &state_key);
  return state;
}
