#include "graph/replay.h"

#include <string.h>

#include "graph/call_key.h"
#include "graph/execute.h"
#include "graph/launch_cache.h"
#include "graph/plan.h"
#include "types/value.h"

enum { MOST_LAUNCHES = 3 };

/* What the calls with one key share. */
typedef struct {
  PlanRequest request; /* Its queue and its arrays are filled in at each call. */
  int result_count;
  /* The plan's outputs come first, and then any result that is a kernel's own argument. */
  Layout results[MAX_REQUEST_ARRAYS + 1];
} CachedCall;

/* Where one of a kernel's own arguments comes from when its launch is repeated. */
typedef enum { SAME_NUMBER, NEW_SCRATCH, NEW_RESULT } ArgumentSource;

typedef struct {
  KernelLaunch launch;
  OwnArgument arguments[MAX_OWN_PARAMETERS];
  ArgumentSource sources[MAX_OWN_PARAMETERS];
} CachedLaunch;

/* Its user value keeps the kernels alive. */
typedef struct {
  size_t scratch_size;
  int count;
  CachedLaunch launches[MOST_LAUNCHES];
} LaunchList;

static void *push_zeroed(lua_State *L, size_t size) {
  return memset(lua_newuserdatauv(L, size, 1), 0, size);
}

/* (request of core.plan, result or nil) gives a cached call. */
static int l_cached_call(lua_State *L) {
  lua_settop(L, 2);
  CachedCall *cached = push_zeroed(L, sizeof *cached);
  PlanRequest *request = &cached->request;
  plan_read_request(L, request);
  for (int i = 0; i < request->count; i++) {
    EntryKind kind = request->each[i].kind;
    luaL_argcheck(L, kind == ENTRY_INPUT || kind == ENTRY_OUTPUT, 1, "has whole arrays");
    if (kind == ENTRY_OUTPUT)
      cached->results[cached->result_count++] = request->each[i].array->layout;
    request->each[i].array = NULL;
  }
  if (!lua_isnil(L, 2)) cached->results[cached->result_count++] = array_check(L, 2)->layout;
  lua_settop(L, 3);
  return 1;
}

/* The launch is on top of the stack. Any array among its arguments but the result is scratch. */
static void append_launch(lua_State *L, LaunchList *list, const Array *result) {
  CachedLaunch *cached = &list->launches[list->count++];
  cached->launch = kernel_launch_read(L, -1, cached->arguments);
  for (int i = 0; i < cached->launch.kernel->own_parameter_count; i++) {
    const Storage *storage = cached->arguments[i].storage;
    if (!storage) continue;
    cached->sources[i] = result && storage == result->storage ? NEW_RESULT : NEW_SCRATCH;
    if (cached->sources[i] == NEW_SCRATCH) list->scratch_size = storage->block->size;
    cached->arguments[i].storage = NULL;
  }
}

/* (launches, result or nil) gives a launch list. */
static int l_launch_list(lua_State *L) {
  lua_settop(L, 2);
  luaL_argcheck(L, luaL_len(L, 1) <= MOST_LAUNCHES, 1, "too many launches");
  LaunchList *list = push_zeroed(L, sizeof *list);
  lua_newtable(L);
  for (; lua_geti(L, 1, list->count + 1) != LUA_TNIL; lua_pop(L, 1)) {
    append_launch(L, list, array_test(L, 2));
    lua_getfield(L, -1, "kernel");
    lua_rawseti(L, -3, list->count);
  }
  lua_pop(L, 1);
  lua_setiuservalue(L, -2, 1);
  return 1;
}

static bool run_launches(lua_State *L, const LaunchList *list, Capture *capture, const Step *step,
                         Storage *result) {
  Storage *storages[] = {[SAME_NUMBER] = NULL, [NEW_SCRATCH] = NULL, [NEW_RESULT] = result};
  if (list->scratch_size > 0) {
    Shape bytes = {1, {(int64_t)list->scratch_size}};
    storages[NEW_SCRATCH] = array_create(L, capture->queue, &dtype_uint8, &bytes)->storage;
  }
  bool has_run = true;
  for (const CachedLaunch *each = list->launches; has_run && each < list->launches + list->count;
       each++) {
    OwnArgument arguments[MAX_OWN_PARAMETERS];
    for (int i = 0; i < each->launch.kernel->own_parameter_count; i++)
      arguments[i] = (OwnArgument){storages[each->sources[i]], each->arguments[i].number};
    has_run = execute_step(L, capture, step,
                           &(KernelLaunch){each->launch.kernel, each->launch.groups, arguments});
  }
  if (list->scratch_size > 0) array_discard(L);
  return has_run;
}

/* The cached call is at this index. Gives false if it has no launches for the request's schedule.
 */
static bool run_request(lua_State *L, int cached, PlanRequest *request, Storage *result) {
  Capture *capture = plan_push_capture(L, request);
  int top = lua_gettop(L);
  capture_finish(L, capture);
  const Schedule *schedule = launch_cache_push_known(L, capture);
  const LaunchList *list = NULL;
  if (schedule) {
    plan_push_signature(L);
    lua_pushvalue(L, cached);
    lua_rawget(L, -2);
    list = lua_touserdata(L, -1);
  }
  bool has_run = list && execute_steps(L, capture, schedule) == 0 &&
                 run_launches(L, list, capture, &schedule->steps[schedule->step_count - 1], result);
  if (has_run) capture_complete(capture);
  object_release(L, top);
  lua_settop(L, top - 1);
  return has_run;
}

/* Pushes the cached call for the arguments from index 3 on, if there is one. */
static const CachedCall *push_cached_call(lua_State *L, Queue *queue, int input_count) {
  if (!call_key_push(L, 3, lua_gettop(L), input_count) || lua_rawget(L, 1) == LUA_TNIL) return NULL;
  context_push_device_cache(L, queue->context, queue->device);
  if (lua_getfield(L, -1, "cached_calls") == LUA_TNIL) return NULL;
  lua_pushvalue(L, -3);
  lua_rawget(L, -2);
  return lua_touserdata(L, -1);
}

/* (specializations by key, number of inputs, arguments...) gives the results, or nothing. The
   device's cache has the cached calls, by their specializations. */
static int l_replay(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  int input_count = (int)luaL_checkinteger(L, 2), given = lua_gettop(L) - 2;
  Queue *queue = NULL;
  for (int i = 0; i < input_count && i < given && !queue; i++) {
    const Array *array = object_is_released(L, 3 + i) ? NULL : array_test(L, 3 + i);
    if (array) queue = array->queue;
  }
  const CachedCall *cached = queue ? push_cached_call(L, queue, input_count) : NULL;
  if (!cached) return 0;
  int place = lua_gettop(L);
  PlanRequest request = cached->request;
  request.queue = queue;
  for (int i = 0; i < input_count; i++) {
    const Array *array = request.each[i].array = array_test(L, 3 + i);
    if (!array)
      value_store(L, 3 + i, request.each[i].dtype, &request.each[i].bytes);
    else if (array->queue->context != queue->context)
      return 0;
  }
  Array *result = NULL;
  for (int i = 0; i < cached->result_count; i++) {
    result = array_create(L, queue, cached->results[i].dtype, &cached->results[i].shape);
    if (input_count + i < request.count) request.each[input_count + i].array = result;
  }
  if (result && run_request(L, place, &request, result->storage)) return cached->result_count;
  while (lua_gettop(L) > place) array_discard(L);
  return 0;
}

void replay_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"cached_call", l_cached_call},
                                       {"launch_list", l_launch_list},
                                       {"replay", l_replay},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
