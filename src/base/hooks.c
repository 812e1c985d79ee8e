#include "base/hooks.h"

#include <lauxlib.h>

static const char hooks_key = 0;

static const char *const names[] = {[HOOK_SCHEDULE] = "schedule",
                                    [HOOK_GET_BY_ARRAY] = "get_by_array",
                                    [HOOK_SET_BY_ARRAY] = "set_by_array",
                                    [HOOK_TOSTRING] = "tostring",
                                    [HOOK_UNKNOWN_NAME] = "unknown_name",
                                    [HOOK_APPLY_TO_NUMBERS] = "apply_to_numbers",
                                    [HOOK_PROGRAM_KERNEL] = "program_kernel",
                                    [HOOK_SHARDED_APPLY] = "sharded_apply",
                                    [HOOK_SHARDED_EVAL] = "sharded_eval",
                                    [HOOK_SHARDED_GET] = "sharded_get",
                                    [HOOK_SHARDED_FIELD] = "sharded_field",
                                    [HOOK_SHARDED_LENGTH] = "sharded_length",
                                    [HOOK_WRAP] = "wrap"};

void hook_call(lua_State *L, Hook hook, int count) {
  luaL_checkstack(L, 2, NULL);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &hooks_key);
  lua_getfield(L, -1, names[hook]);
  lua_insert(L, -(count + 2));
  lua_pop(L, 1);
  lua_call(L, count, 1);
}

void hooks_open(lua_State *L) {
  lua_newtable(L);
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &hooks_key);
  lua_setfield(L, -2, "hooks");
}
