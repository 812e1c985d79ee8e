#include "graph/replay.h"

#include <string.h>

#include "graph/call_key.h"
#include "graph/evaluate.h"
#include "graph/generated_kernel.h"
#include "graph/plan_object.h"
#include "graph/signature.h"
#include "types/value.h"

enum { MOST_LAUNCHES = 3 };

/* What the calls with one key share. Its user value maps signatures to their scripts. */
typedef struct {
  PlanRequest request; /* less its queue and arrays */
  int order[MAX_AXES];
  int result_count;
  Layout results[MAX_PLAN_ARRAYS + 1]; /* the plan's outputs, then any that is an extra */
} Pattern;

typedef enum { NUMBER, SCRATCH, RESULT } Source;

typedef struct {
  Routine *routine;
  size_t groups;
  int count;
  Source sources[MAX_EXTRAS];
  cl_long numbers[MAX_EXTRAS];
} Launch;

/* Its user value keeps the routines alive. */
typedef struct {
  size_t scratch_size;
  int count;
  Launch launches[MOST_LAUNCHES];
} Script;

static void *push_zeroed(lua_State *L, size_t size) {
  return memset(lua_newuserdatauv(L, size, 1), 0, size);
}

/* The arguments of `core.run` but for the plan are on top of the stack. */
static void read_launch(lua_State *L, Script *script, const Array *result) {
  Launch *launch = &script->launches[script->count++];
  lua_geti(L, -1, 1);
  launch->routine = routine_check(L, -1);
  lua_geti(L, -2, 2);
  launch->groups = check_size(L, -1, "groups");
  lua_pop(L, 2);
  for (; lua_geti(L, -1, launch->count + 3) != LUA_TNIL; lua_pop(L, 1)) {
    luaL_argcheck(L, launch->count < MAX_EXTRAS, 2, "too many arguments");
    const Array *array = array_test(L, -1);
    if (array && array != result) script->scratch_size = layout_bytes(&array->layout);
    launch->numbers[launch->count] = lua_tointeger(L, -1);
    launch->sources[launch->count++] = !array ? NUMBER : array == result ? RESULT : SCRATCH;
  }
  lua_pop(L, 1);
}

/* (request of core.plan, result or nil) */
static int l_pattern(lua_State *L) {
  lua_settop(L, 2);
  Pattern *pattern = push_zeroed(L, sizeof *pattern);
  lua_newtable(L);
  lua_setiuservalue(L, 3, 1);
  PlanRequest *request = &pattern->request;
  plan_read_request(L, request, pattern->order);
  for (int i = 0; i < request->count; i++) {
    luaL_argcheck(L, request->roles[i] <= ROLE_OUTPUT, 1, "has whole arrays");
    if (request->roles[i] == ROLE_OUTPUT)
      pattern->results[pattern->result_count++] = request->arrays[i]->layout;
    request->arrays[i] = NULL;
  }
  if (!lua_isnil(L, 2)) pattern->results[pattern->result_count++] = array_check(L, 2)->layout;
  lua_settop(L, 3);
  return 1;
}

/* (pattern, launches, result or nil, signature) */
static int l_add_script(lua_State *L) {
  lua_settop(L, 4);
  luaL_checktype(L, 1, LUA_TUSERDATA);
  luaL_argcheck(L, luaL_len(L, 2) <= MOST_LAUNCHES, 2, "too many launches");
  lua_getiuservalue(L, 1, 1);
  lua_pushvalue(L, 4);
  Script *script = push_zeroed(L, sizeof *script);
  lua_newtable(L);
  for (; lua_geti(L, 2, script->count + 1) != LUA_TNIL; lua_pop(L, 1)) {
    read_launch(L, script, array_test(L, 3));
    lua_geti(L, -1, 1);
    lua_rawseti(L, -3, script->count);
  }
  lua_pop(L, 1);
  lua_setiuservalue(L, -2, 1);
  signature_set_entry(L, 5);
  return 0;
}

static cl_int run_script(const Script *script, Plan *plan, Storage *result) {
  Storage *scratch = NULL;
  cl_int status = script->scratch_size > 0
                      ? storage_try_create(plan->queue, script->scratch_size, &scratch)
                      : CL_SUCCESS;
  for (int i = 0; i < script->count && status == CL_SUCCESS; i++) {
    const Launch *launch = &script->launches[i];
    Storage *const storages[] = {[NUMBER] = NULL, [SCRATCH] = scratch, [RESULT] = result};
    Extra extras[MAX_EXTRAS];
    for (int k = 0; k < launch->count; k++)
      extras[k] = (Extra){storages[launch->sources[k]], launch->numbers[k]};
    status = routine_run(launch->routine, launch->groups, plan, extras, launch->count);
  }
  storage_release(scratch);
  return status;
}

/* Pushes the pattern for the arguments from index 3 on, if there is one. */
static const Pattern *push_pattern(lua_State *L, Queue *queue, int input_count) {
  int top = lua_gettop(L);
  context_push_target(L, queue->context, queue->device);
  lua_pushvalue(L, 1);
  if (lua_rawget(L, -2) != LUA_TTABLE || !call_key_push(L, 3, top, input_count)) return NULL;
  lua_rawget(L, -2);
  return lua_touserdata(L, -1);
}

/* (definition's key, number of inputs, arguments...) gives the results, or nothing. The target
   holds the patterns, by definition and then by the key of the call. */
static int l_replay(lua_State *L) {
  int input_count = (int)luaL_checkinteger(L, 2), given = lua_gettop(L) - 2;
  Queue *queue = NULL;
  for (int i = 0; i < input_count && i < given && !queue; i++) {
    const Array *array = object_is_released(L, 3 + i) ? NULL : array_test(L, 3 + i);
    if (array) queue = array->queue;
  }
  const Pattern *pattern = queue ? push_pattern(L, queue, input_count) : NULL;
  if (!pattern) return 0;
  int place = lua_gettop(L);
  PlanRequest request = pattern->request;
  request.queue = queue;
  for (int i = 0; i < input_count; i++) {
    request.arrays[i] = array_test(L, 3 + i);
    if (!request.arrays[i])
      value_store(L, 3 + i, request.numbers[i].dtype, &request.numbers[i].bytes);
    else if (request.arrays[i]->queue->context != queue->context)
      return 0;
  }
  Array *result = NULL;
  for (int i = 0; i < pattern->result_count; i++) {
    result = array_create(L, queue, pattern->results[i].dtype, &pattern->results[i].shape);
    if (input_count + i < request.count) request.arrays[input_count + i] = result;
  }
  evaluate_settle(L, &request);
  lua_getiuservalue(L, place, 1);
  Plan plan;
  bool has_run = plan_build(&plan, &request) == CL_SUCCESS &&
                 signature_push_entry(L, &plan) != LUA_TNIL && result &&
                 run_script(lua_touserdata(L, -1), &plan, result->storage) == CL_SUCCESS;
  plan_drop(&plan);
  lua_settop(L, place + pattern->result_count);
  if (has_run) return pattern->result_count;
  for (int i = 0; i < input_count; i++)
    if (request.arrays[i]) node_unconsume(request.arrays[i]->node);
  while (lua_gettop(L) > place) array_discard(L);
  return 0;
}

void replay_open(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"pattern", l_pattern}, {"add_script", l_add_script}, {"replay", l_replay}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
