#include "graph/replay.h"

#include <string.h>

#include "graph/call_key.h"
#include "graph/evaluate.h"
#include "graph/generated_kernel.h"
#include "graph/plan_object.h"
#include "graph/signature.h"
#include "types/value.h"

enum { MOST_LAUNCHES = 3 };

/* What the calls with one key share. Its user value maps each signature to a LaunchList. */
typedef struct {
  PlanRequest request; /* Its queue and its arrays are filled in at each call. */
  int order[MAX_AXES];
  int result_count;
  /* The plan's outputs come first, and then any result that is a kernel's own argument. */
  Layout results[MAX_REQUEST_ARRAYS + 1];
} CachedCall;

/* Where one of a kernel's own arguments comes from when its launch is repeated. */
typedef enum { SAME_NUMBER, NEW_SCRATCH, NEW_RESULT } ArgumentSource;

typedef struct {
  KernelLaunch launch;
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

/* The launch is on top of the stack. Any array among its arguments but the result is scratch. */
static void append_launch(lua_State *L, LaunchList *list, const Array *result) {
  CachedLaunch *cached = &list->launches[list->count++];
  kernel_launch_read(L, -1, &cached->launch);
  for (int i = 0; i < cached->launch.kernel->own_parameter_count; i++) {
    const Storage *storage = cached->launch.arguments[i].storage;
    if (!storage) continue;
    cached->sources[i] = result && storage == result->storage ? NEW_RESULT : NEW_SCRATCH;
    if (cached->sources[i] == NEW_SCRATCH) list->scratch_size = storage->block->size;
    cached->launch.arguments[i].storage = NULL;
  }
}

/* (request of core.plan, result or nil) gives a cached call that has no launches yet. */
static int l_cached_call(lua_State *L) {
  lua_settop(L, 2);
  CachedCall *cached = push_zeroed(L, sizeof *cached);
  lua_newtable(L);
  lua_setiuservalue(L, 3, 1);
  PlanRequest *request = &cached->request;
  plan_read_request(L, request, cached->order);
  for (int i = 0; i < request->count; i++) {
    luaL_argcheck(L, request->roles[i] <= ROLE_OUTPUT, 1, "has whole arrays");
    if (request->roles[i] == ROLE_OUTPUT)
      cached->results[cached->result_count++] = request->arrays[i]->layout;
    request->arrays[i] = NULL;
  }
  if (!lua_isnil(L, 2)) cached->results[cached->result_count++] = array_check(L, 2)->layout;
  lua_settop(L, 3);
  return 1;
}

/* (cached call, launches, result or nil, signature) */
static int l_add_launches(lua_State *L) {
  lua_settop(L, 4);
  luaL_checktype(L, 1, LUA_TUSERDATA);
  luaL_argcheck(L, luaL_len(L, 2) <= MOST_LAUNCHES, 2, "too many launches");
  lua_getiuservalue(L, 1, 1);
  lua_pushvalue(L, 4);
  LaunchList *list = push_zeroed(L, sizeof *list);
  lua_newtable(L);
  for (; lua_geti(L, 2, list->count + 1) != LUA_TNIL; lua_pop(L, 1)) {
    append_launch(L, list, array_test(L, 3));
    lua_getfield(L, -1, "kernel");
    lua_rawseti(L, -3, list->count);
  }
  lua_pop(L, 1);
  lua_setiuservalue(L, -2, 1);
  signature_set_entry(L, 5);
  return 0;
}

static cl_int run_launches(lua_State *L, const LaunchList *list, Plan *plan, Storage *result) {
  Storage *scratch = NULL;
  cl_int status = list->scratch_size > 0
                      ? storage_try_create(plan->queue, list->scratch_size, &scratch)
                      : CL_SUCCESS;
  Storage *const storages[] = {
      [SAME_NUMBER] = NULL, [NEW_SCRATCH] = scratch, [NEW_RESULT] = result};
  for (int i = 0; i < list->count && status == CL_SUCCESS; i++) {
    KernelLaunch repeated = list->launches[i].launch;
    for (int k = 0; k < repeated.kernel->own_parameter_count; k++)
      repeated.arguments[k].storage = storages[list->launches[i].sources[k]];
    status = generated_kernel_launch(L, &repeated, plan);
  }
  storage_release(scratch);
  return status;
}

/* Pushes the cached call for the arguments from index 3 on, if there is one. */
static const CachedCall *push_cached_call(lua_State *L, Queue *queue, int input_count) {
  int top = lua_gettop(L);
  context_push_device_cache(L, queue->context, queue->device);
  lua_pushvalue(L, 1);
  if (lua_rawget(L, -2) != LUA_TTABLE || !call_key_push(L, 3, top, input_count)) return NULL;
  lua_rawget(L, -2);
  return lua_touserdata(L, -1);
}

/* (definition's key, number of inputs, arguments...) gives the results, or nothing. The device's
   cache holds the cached calls, by the definition's key and then by the call's. */
static int l_replay(lua_State *L) {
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
    request.arrays[i] = array_test(L, 3 + i);
    if (!request.arrays[i])
      value_store(L, 3 + i, request.numbers[i].dtype, &request.numbers[i].bytes);
    else if (request.arrays[i]->queue->context != queue->context)
      return 0;
  }
  Array *result = NULL;
  for (int i = 0; i < cached->result_count; i++) {
    result = array_create(L, queue, cached->results[i].dtype, &cached->results[i].shape);
    if (input_count + i < request.count) request.arrays[input_count + i] = result;
  }
  materialize_shared_nodes(L, &request);
  lua_getiuservalue(L, place, 1);
  Plan plan;
  bool has_run = plan_build(&plan, &request) == CL_SUCCESS &&
                 signature_push_entry(L, &plan) != LUA_TNIL && result &&
                 run_launches(L, lua_touserdata(L, -1), &plan, result->storage) == CL_SUCCESS;
  plan_drop(&plan);
  lua_settop(L, place + cached->result_count);
  if (has_run) return cached->result_count;
  for (int i = 0; i < input_count; i++)
    if (request.arrays[i]) node_unconsume(request.arrays[i]->node);
  while (lua_gettop(L) > place) array_discard(L);
  return 0;
}

void replay_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"cached_call", l_cached_call},
                                       {"add_launches", l_add_launches},
                                       {"replay", l_replay},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
