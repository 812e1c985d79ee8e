#include "graph/launch_cache.h"

#include <string.h>

#include "graph/description.h"
#include "runtime/queue_object.h"

/* A schedule takes memory for each of its keys, so they are counted too. */
enum { CAPACITY = 1024, KEY_CAPACITY = 1 << 15, BUCKETS = 1024 };

/* Its user value maps each schedule's address to the schedule, and so keeps it alive. */
typedef struct {
  uint64_t clock;
  int count, key_count;
  Schedule *buckets[BUCKETS];
} LaunchCache;

/* Pushes the cache's user value, which keeps the cache alive in its turn. */
static LaunchCache *push_cache(lua_State *L, const Queue *queue) {
  static const char key = 0;
  context_push_device_cache(L, queue->context, queue->device);
  if (lua_rawgetp(L, -1, &key) == LUA_TNIL) {
    lua_pop(L, 1);
    memset(lua_newuserdatauv(L, sizeof(LaunchCache), 1), 0, sizeof(LaunchCache));
    lua_newtable(L);
    lua_pushvalue(L, -2);
    lua_rawseti(L, -2, 1);
    lua_setiuservalue(L, -2, 1);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, -3, &key);
  }
  LaunchCache *cache = lua_touserdata(L, -1);
  lua_getiuservalue(L, -1, 1);
  lua_replace(L, -3);
  lua_pop(L, 1);
  return cache;
}

static Schedule **find(LaunchCache *cache, Capture *capture, uint64_t hash) {
  Schedule **link = &cache->buckets[hash % BUCKETS];
  while (*link && !((*link)->hash == hash && schedule_fits(*link, capture))) link = &(*link)->next;
  return *link ? link : NULL;
}

static Schedule **least_recently_used(LaunchCache *cache) {
  Schedule **least = NULL;
  for (int bucket = 0; bucket < BUCKETS; bucket++)
    for (Schedule **link = &cache->buckets[bucket]; *link; link = &(*link)->next)
      if (!least || (*link)->last_used < (*least)->last_used) least = link;
  return least;
}

static void evict(lua_State *L, LaunchCache *cache, int owner, Schedule **link) {
  Schedule *schedule = *link;
  *link = schedule->next;
  cache->count--;
  cache->key_count -= schedule->key_count;
  lua_pushnil(L);
  lua_rawsetp(L, owner, schedule);
}

/* Replaces the schedule on top of the stack with the kernel of one of its steps. */
static void replace_with_kernel(lua_State *L, int step) {
  lua_getiuservalue(L, -1, 1);
  lua_getfield(L, -1, "steps");
  lua_rawgeti(L, -1, step);
  lua_getfield(L, -1, "kernel");
  lua_replace(L, -5);
  lua_pop(L, 3);
}

/* The refused kernel or nil is on top of the stack, and the new schedule replaces it. */
static Schedule *add_schedule(lua_State *L, LaunchCache *cache, int owner, Capture *capture) {
  queue_push(L, capture->queue);
  description_push(L, capture);
  lua_rotate(L, -3, 2);
  hook_call(L, HOOK_SCHEDULE, 3);
  Schedule *schedule = schedule_new(L, capture);
  if (!schedule_fits(schedule, capture)) fail(L, "not enough memory");
  lua_pushvalue(L, -1);
  lua_rawsetp(L, owner, schedule);
  while (cache->count == CAPACITY || cache->key_count > KEY_CAPACITY)
    evict(L, cache, owner, least_recently_used(cache));
  schedule->hash = capture_hash(capture);
  schedule->next = cache->buckets[schedule->hash % BUCKETS];
  cache->buckets[schedule->hash % BUCKETS] = schedule;
  cache->count++;
  cache->key_count += schedule->key_count;
  return schedule;
}

const Schedule *launch_cache_push(lua_State *L, Capture *capture, int refused) {
  LaunchCache *cache = push_cache(L, capture->queue);
  int owner = lua_gettop(L);
  Schedule **link = find(cache, capture, capture_hash(capture));
  Schedule *schedule = link ? *link : NULL;
  lua_rawgetp(L, owner, schedule);
  if (schedule && refused > 0) {
    evict(L, cache, owner, link);
    replace_with_kernel(L, refused);
    schedule = NULL;
  }
  if (!schedule) schedule = add_schedule(L, cache, owner, capture);
  schedule->last_used = ++cache->clock;
  lua_remove(L, owner);
  return schedule;
}

const Schedule *launch_cache_push_known(lua_State *L, Capture *capture) {
  LaunchCache *cache = push_cache(L, capture->queue);
  Schedule **link = find(cache, capture, capture_hash(capture));
  if (link) (*link)->last_used = ++cache->clock;
  lua_rawgetp(L, -1, link ? *link : NULL);
  lua_remove(L, -2);
  return link ? *link : NULL;
}
