#include "base/finalizer.h"

#include <string.h>

static bool has_finalizer_frame(lua_State *thread) {
  lua_Debug frame;
  for (int level = 0; lua_getstack(thread, level, &frame); level++) {
    lua_getinfo(thread, "n", &frame);
    if (frame.name && strcmp(frame.name, "__gc") == 0) return true;
  }
  return false;
}

/* The coroutine that a thread is waiting for: it is the argument of `coroutine.resume`, or the
   upvalue of a function from `coroutine.wrap`. */
static lua_State *resumed_by(lua_State *thread) {
  lua_Debug frame;
  if (!lua_getstack(thread, 0, &frame) || !lua_checkstack(thread, 2)) return NULL;
  int top = lua_gettop(thread);
  lua_getinfo(thread, "f", &frame);
  lua_State *resumed = lua_getupvalue(thread, -1, 1) ? lua_tothread(thread, -1) : NULL;
  lua_settop(thread, top);
  return resumed || top == 0 ? resumed : lua_tothread(thread, 1);
}

bool finalizer_is_running(lua_State *L) {
  /* From Lua 5.4.4 the answer in a finalizer is -1. Before that it is 0, as it is when the user has
     stopped the collector, and only the call stacks tell the two apart. */
  int answer = lua_gc(L, LUA_GCISRUNNING);
  if (answer != 0) return answer < 0;
  lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
  lua_State *thread = lua_tothread(L, -1);
  lua_pop(L, 1);
  /* Lua resumes at most this many coroutines within each other. */
  enum { DEEPEST = 200 };
  for (int depth = 0; thread && thread != L && depth < DEEPEST; depth++) {
    if (has_finalizer_frame(thread)) return true;
    thread = resumed_by(thread);
  }
  return has_finalizer_frame(L);
}
