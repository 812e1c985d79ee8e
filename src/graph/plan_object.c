#include "graph/plan_object.h"

#include <stdlib.h>

#include "graph/evaluate.h"
#include "graph/generated_kernel.h"
#include "runtime/queue_object.h"
#include "types/value.h"

/* A plan is large, and would make the collector run more often, so it is allocated outside Lua.
   The last one that was released is kept for reuse. */
static Plan **spare_plan(lua_State *L) {
  static const char key = 0;
  return state_part(L, &key, sizeof(Plan *));
}

typedef struct {
  Plan *plan;
  Plan **spare;
} PlanObject;

static void drop(void *self) {
  PlanObject *object = self;
  if (!object->plan) return;
  plan_drop(object->plan);
  free(*object->spare);
  *object->spare = object->plan;
}

static const Kind plan_kind = {.name = "plan", .size = sizeof(PlanObject), .drop = drop};

/* Inputs come first, so the count is this one's place in the request's `dtypes`. */
static void add_number(lua_State *L, PlanRequest *request) {
  lua_getfield(L, 1, "dtypes");
  lua_geti(L, -1, request->count + 1);
  const DType *dtype = request->numbers[request->count].dtype = dtype_check(L, -1);
  lua_pop(L, 2);
  luaL_argcheck(L, dtype->category < COMPLEX, 1, "not a real type");
  value_store(L, -1, dtype, &request->numbers[request->count].bytes);
  request->roles[request->count++] = ROLE_INPUT;
}

static void add_array(lua_State *L, PlanRequest *request, Role role) {
  if (request->count == MAX_REQUEST_ARRAYS)
    fail(L, "a kernel takes at most %d inputs and outputs", MAX_REQUEST_ARRAYS);
  if (role == ROLE_INPUT && lua_type(L, -1) == LUA_TNUMBER) {
    add_number(L, request);
    return;
  }
  Array *array = array_check(L, -1);
  const Shape *shape = &array->layout.shape;
  array_check_context(L, array, request->queue);
  if (role == ROLE_OUTPUT || role == ROLE_WHOLE_OUTPUT) array_check_writable(L, array);
  bool fits = role == ROLE_INPUT    ? shape_fits(shape, &request->shape)
              : role == ROLE_OUTPUT ? shape_equal(shape, &request->shape)
                                    : layout_is_contiguous(&array->layout);
  if (!fits)
    fail(L, "an array of shape %s does not fit shape %s", shape_describe(L, shape),
         shape_describe(L, &request->shape));
  request->arrays[request->count] = array;
  request->roles[request->count++] = role;
}

static void read_order(lua_State *L, int *order, int ndim) {
  unsigned seen = 0;
  for (int place = 0; place < ndim; place++) {
    lua_geti(L, -1, place + 1);
    lua_Integer axis = lua_tointeger(L, -1);
    luaL_argcheck(L, axis >= 1 && axis <= ndim && !(seen & 1U << axis), 1, "bad order of axes");
    seen |= 1U << axis;
    order[place] = (int)axis - 1;
    lua_pop(L, 1);
  }
}

void plan_read_request(lua_State *L, PlanRequest *request, int *order) {
  static const char *const lists[] = {"inputs", "outputs", "whole_inputs", "whole_outputs"};
  luaL_checktype(L, 1, LUA_TTABLE);
  lua_getfield(L, 1, "queue");
  request->queue = queue_check(L, -1);
  lua_getfield(L, 1, "shape");
  request->shape = shape_check(L, -1);
  if (lua_getfield(L, 1, "order") != LUA_TNIL) {
    read_order(L, order, request->shape.ndim);
    request->order = order;
  }
  lua_getfield(L, 1, "row_length");
  request->row_length = lua_tointeger(L, -1);
  lua_getfield(L, 1, "in_place");
  request->in_place = lua_toboolean(L, -1);
  for (Role role = ROLE_INPUT; role <= ROLE_WHOLE_OUTPUT; role++) {
    if (lua_getfield(L, 1, lists[role]) == LUA_TNIL) continue;
    for (lua_Integer i = 1; lua_geti(L, -1, i) != LUA_TNIL; i++) {
      add_array(L, request, role);
      lua_pop(L, 1);
    }
    lua_pop(L, 1);
  }
}

/* (request) gives the plan and its signature. */
static int l_plan(lua_State *L) {
  int order[MAX_AXES];
  PlanRequest request = {0};
  plan_read_request(L, &request, order);
  materialize_shared_nodes(L, &request);
  PlanObject *object = object_new(L, &plan_kind);
  Plan **spare = object->spare = spare_plan(L);
  Plan *plan = object->plan = *spare ? *spare : malloc(sizeof *plan);
  *spare = NULL;
  if (!plan) fail(L, "not enough memory");
  check_status(L, plan_build(plan, &request), "plan the expression");
  lua_pushlstring(L, plan->signature, plan->signature_length);
  return 2;
}

/* (plan, {kernel, groups, arguments}) gives false if the device refused a work-group that large. */
static int l_run(lua_State *L) {
  Plan *plan = ((PlanObject *)object_check(L, 1, &plan_kind))->plan;
  KernelLaunch given;
  kernel_launch_read(L, 2, &given);
  cl_int status = generated_kernel_launch(L, &given, plan);
  lua_pushboolean(L, generated_kernel_has_run(L, given.kernel, status));
  return 1;
}

void plan_close(lua_State *L) {
  free(*spare_plan(L));
}

void plan_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"plan", l_plan}, {"run", l_run}, {NULL, NULL}};
  spare_plan(L);
  luaL_setfuncs(L, functions, 0);
  object_register(L, &plan_kind, NULL);
}
