#include "memory/collector.h"

#include "runtime/throttle.h"

#define MEBIBYTE ((size_t)1 << 20)

/* A full collection costs in proportion to Lua's heap, so a large heap earns more slack. */
static size_t garbage_allowance(lua_State *L, const State *state, const Queue *queue) {
  size_t slack = 16 * (size_t)lua_gc(L, LUA_GCCOUNT) * 1024;
  if (slack < 32 * MEBIBYTE) slack = 32 * MEBIBYTE;
  if (slack > 256 * MEBIBYTE) slack = 256 * MEBIBYTE;
  size_t allowance = state->survived_bytes > slack ? state->survived_bytes : slack;
  if (!queue) return allowance;
  size_t eighth = queue->context->pool.total / 8;
  return allowance < eighth ? allowance : eighth;
}

static void collect(lua_State *L, State *state) {
  lua_gc(L, LUA_GCCOLLECT);
  state->survived_bytes = state->live_bytes;
}

static bool is_pooled(Queue *queue, size_t size) {
  return queue && pool_has(&queue->context->pool, size, queue->in_order ? queue : NULL);
}

void memory_make_room(lua_State *L, Queue *queue, size_t size) {
  if (is_pooled(queue, size) || lua_gc(L, LUA_GCISRUNNING) != 1) return;
  State *state = state_of(L);
  size_t allowance = garbage_allowance(L, state, queue);
  if (state->live_bytes - state->survived_bytes <= allowance) return;
  /* In generational mode this is a young collection: cheap, and enough for temporaries. */
  lua_gc(L, LUA_GCSTEP, 0);
  if (!is_pooled(queue, size) && state->live_bytes - state->survived_bytes > allowance / 2)
    collect(L, state);
}

static void trim_all(State *state) {
  queues_sweep(state);
  for (Context *context = state->contexts; context; context = context->next) {
    pool_trim(&context->pool);
    throttle_free_memory(&context->pool);
  }
}

bool memory_recover(lua_State *L, cl_int status) {
  if (!status_is_out_of_memory(status)) return false;
  State *state = state_of(L);
  if (lua_gc(L, LUA_GCISRUNNING) == 1) collect(L, state);
  if (!state->user_events) queues_finish(state);
  trim_all(state);
  return true;
}

static int l_trim(lua_State *L) {
  check_arity(L, "trim", 0);
  trim_all(state_of(L));
  return 0;
}

static void set_count(lua_State *L, const char *name, lua_Integer count) {
  lua_pushinteger(L, count);
  lua_setfield(L, -2, name);
}

static int l_memory(lua_State *L) {
  Pool *pool = &queue_check(L, 1)->context->pool;
  pool_sweep(pool);
  size_t gated = pool_gated_bytes(pool), live = pool->live + pool->draining_bytes + gated;
  size_t pooled = pool->pooled - gated;
  if (live > pool->peak) pool->peak = live;
  lua_createtable(L, 0, 3);
  set_count(L, "live", (lua_Integer)live);
  set_count(L, "pooled", (lua_Integer)pooled);
  set_count(L, "peak", (lua_Integer)pool->peak);
  return 1;
}

static int l_stats(lua_State *L) {
  State *state = state_of(L);
  queues_sweep(state);
  lua_createtable(L, 0, 5);
  set_count(L, "launches", state->stats.launches);
  set_count(L, "allocations", state->stats.allocations);
  set_count(L, "objects", state->stats.objects);
  return 1;
}

void memory_open(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"trim", l_trim}, {"memory", l_memory}, {"stats", l_stats}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
