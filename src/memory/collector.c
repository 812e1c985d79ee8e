#include "memory/collector.h"

#include "base/fields.h"
#include "base/printable.h"
#include "runtime/queue_object.h"
#include "runtime/throttle.h"

#define MEBIBYTE ((size_t)1 << 20)

/* A full collection takes longer on a large Lua heap, so a large heap is collected less often. The
   heap's present size would count the garbage itself, and so allow more and more of it. */
static size_t garbage_allowance(const Runtime *runtime, const Queue *queue) {
  size_t slack = 16 * runtime->survived_heap;
  if (slack < 32 * MEBIBYTE) slack = 32 * MEBIBYTE;
  if (slack > 256 * MEBIBYTE) slack = 256 * MEBIBYTE;
  size_t allowance = runtime->survived_bytes > slack ? runtime->survived_bytes : slack;
  if (!queue) return allowance;
  size_t eighth = queue->context->pool.total / 8;
  return allowance < eighth ? allowance : eighth;
}

/* A loop that reuses a few blocks of middling size stays in cache, so those get a step much sooner.
 */
static bool is_worth_a_step(lua_State *L, const Runtime *runtime, size_t size) {
  size_t allowance = MEBIBYTE + (size_t)lua_gc(L, LUA_GCCOUNT) * 1024;
  return size >= MEBIBYTE / 64 && size <= 4 * MEBIBYTE &&
         runtime->live_bytes - runtime->stepped_bytes > allowance;
}

static void collect(lua_State *L, Runtime *runtime) {
  lua_gc(L, LUA_GCCOLLECT);
  runtime->survived_bytes = runtime->live_bytes;
  runtime->survived_heap = (size_t)lua_gc(L, LUA_GCCOUNT) * 1024;
}

static bool is_pooled(Queue *queue, size_t size) {
  return queue && pool_has(&queue->context->pool, size, queue->in_order ? queue : NULL);
}

void memory_make_room(lua_State *L, Queue *queue, size_t size) {
  if (is_pooled(queue, size) || lua_gc(L, LUA_GCISRUNNING) != 1) return;
  Runtime *runtime = runtime_of(L);
  size_t allowance = garbage_allowance(runtime, queue);
  bool is_due = runtime->live_bytes - runtime->survived_bytes > allowance;
  if (!is_due && !is_worth_a_step(L, runtime, size)) return;
  /* In generational mode this is a young collection: cheap, and enough for temporaries. */
  lua_gc(L, LUA_GCSTEP, (size_t)0);
  runtime->stepped_bytes = runtime->live_bytes;
  if (is_due && !is_pooled(queue, size) &&
      runtime->live_bytes - runtime->survived_bytes > allowance / 2)
    collect(L, runtime);
}

static void trim_all(Runtime *runtime) {
  queues_sweep(runtime);
  for (Context *context = runtime->contexts; context; context = context->next) {
    pool_trim(&context->pool);
    throttle_free_memory(&context->pool);
  }
}

bool memory_recover(lua_State *L, cl_int status) {
  if (!status_is_out_of_memory(status)) return false;
  Runtime *runtime = runtime_of(L);
  if (lua_gc(L, LUA_GCISRUNNING) == 1) collect(L, runtime);
  if (!runtime->user_events) queues_finish(runtime);
  trim_all(runtime);
  return true;
}

static int l_trim(lua_State *L) {
  check_arity(L, "trim", 0);
  trim_all(runtime_of(L));
  return 0;
}

static int l_memory(lua_State *L) {
  Pool *pool = &queue_check(L, 1)->context->pool;
  pool_sweep(pool);
  size_t blocked = pool_blocked_bytes(pool), live = pool->live + pool->draining_bytes + blocked;
  size_t pooled = pool->pooled - blocked;
  if (live > pool->peak) pool->peak = live;
  lua_createtable(L, 0, 3);
  printable_set(L);
  field_set_integer(L, "live", (lua_Integer)live);
  field_set_integer(L, "pooled", (lua_Integer)pooled);
  field_set_integer(L, "peak", (lua_Integer)pool->peak);
  return 1;
}

static int l_stats(lua_State *L) {
  Runtime *runtime = runtime_of(L);
  queues_sweep(runtime);
  lua_createtable(L, 0, 5);
  field_set_integer(L, "launches", runtime->stats.launches);
  field_set_integer(L, "allocations", runtime->stats.allocations);
  field_set_integer(L, "objects", runtime->stats.objects);
  return 1;
}

void memory_open(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"trim", l_trim}, {"memory", l_memory}, {"stats", l_stats}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
