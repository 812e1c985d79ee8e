#include "runtime/runtime.h"

#include <string.h>

#include "remote/remote.h"

Runtime *runtime_unchecked(lua_State *L) {
  static const char key = 0;
  return state_part(L, &key, sizeof(Runtime));
}

Runtime *runtime_of(lua_State *L) {
  state_of(L);
  return runtime_unchecked(L);
}

void runtime_load_opencl(lua_State *L) {
  static OsMutex loading = OS_MUTEX_INITIALIZER;
  static bool is_loaded;
  char reason[1024];
  state_of(L);
  os_lock(&loading);
  if (!is_loaded && loader_open(reason, sizeof reason)) {
    os_watch_process();
    remote_guard_calls();
    is_loaded = true;
  }
  bool has_failed = !is_loaded;
  os_unlock(&loading);
  if (has_failed) fail(L, "%s", reason);
}

void runtime_open(lua_State *L) {
  Runtime *runtime = runtime_unchecked(L);
  const char *debug = os_getenv("LUNACL_DEBUG");
  runtime->sync_launches = debug && strstr(debug, "sync");
  lua_State *keeper = lua_newthread(L);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &runtime->keeper);
  runtime->keeper = keeper;
}
