#include "graph/plan.h"

#include "base/fields.h"
#include "graph/evaluate.h"
#include "graph/execute.h"
#include "runtime/queue_object.h"
#include "types/value.h"

/* Inputs come first, so the count is this one's place in the request's `dtypes`. */
static void read_number(lua_State *L, PlanRequest *request) {
  lua_getfield(L, 1, "dtypes");
  lua_geti(L, -1, request->count + 1);
  const DType *dtype = request->each[request->count].dtype = dtype_check(L, -1);
  lua_pop(L, 2);
  luaL_argcheck(L, dtype->category < COMPLEX, 1, "not a real type");
  value_store(L, -1, dtype, &request->each[request->count].bytes);
}

static Array *check_array(lua_State *L, const PlanRequest *request, EntryKind kind) {
  Array *array = array_check(L, -1);
  const Shape *shape = &array->layout.shape;
  array_check_context(L, array, request->queue);
  if (kind == ENTRY_OUTPUT || kind == ENTRY_WHOLE_OUTPUT) array_check_writable(L, array);
  bool fits = kind == ENTRY_INPUT    ? shape_fits(shape, &request->shape)
              : kind == ENTRY_OUTPUT ? shape_equal(shape, &request->shape)
                                     : layout_is_contiguous(&array->layout);
  if (!fits)
    fail(L, "an array of shape %s does not fit shape %s", shape_describe(L, shape),
         shape_describe(L, &request->shape));
  return array;
}

static void read_list(lua_State *L, PlanRequest *request, const char *field, EntryKind kind) {
  if (lua_getfield(L, 1, field) == LUA_TNIL) return;
  for (lua_Integer i = 1; lua_geti(L, -1, i) != LUA_TNIL; i++, lua_pop(L, 1)) {
    if (request->count == MAX_REQUEST_ARRAYS)
      fail(L, "a kernel takes at most %d inputs and outputs", MAX_REQUEST_ARRAYS);
    bool is_number = kind == ENTRY_INPUT && lua_type(L, -1) == LUA_TNUMBER;
    if (is_number) read_number(L, request);
    request->each[request->count].array = is_number ? NULL : check_array(L, request, kind);
    request->each[request->count++].kind = kind;
  }
  lua_pop(L, 1);
}

static void read_order(lua_State *L, PlanRequest *request) {
  bool has_order = lua_getfield(L, 1, "order") != LUA_TNIL;
  unsigned seen = 0;
  for (int place = 0; place < request->shape.ndim; place++) {
    request->order[place] = place;
    if (!has_order) continue;
    lua_geti(L, -1, place + 1);
    lua_Integer axis = lua_tointeger(L, -1);
    luaL_argcheck(L, axis >= 1 && axis <= request->shape.ndim && !(seen & 1U << axis), 1,
                  "bad order of axes");
    seen |= 1U << axis;
    request->order[place] = (int)axis - 1;
    lua_pop(L, 1);
  }
}

void plan_read_request(lua_State *L, PlanRequest *request) {
  luaL_checktype(L, 1, LUA_TTABLE);
  lua_getfield(L, 1, "queue");
  request->queue = queue_check(L, -1);
  lua_getfield(L, 1, "shape");
  request->shape = shape_check(L, -1);
  read_order(L, request);
  lua_getfield(L, 1, "row_length");
  request->row_length = lua_tointeger(L, -1);
  lua_getfield(L, 1, "in_place");
  request->in_place = lua_toboolean(L, -1);
  request->has_vectors = field_boolean(L, 1, "has_vectors");
  request->count = 0;
  read_list(L, request, "inputs", ENTRY_INPUT);
  read_list(L, request, "outputs", ENTRY_OUTPUT);
  read_list(L, request, "whole_inputs", ENTRY_WHOLE_INPUT);
  read_list(L, request, "whole_outputs", ENTRY_WHOLE_OUTPUT);
}

static int capture_input(Capture *capture, const PlanRequest *request, int place) {
  const Array *input = request->each[place].array;
  if (!input) {
    Node *node = node_scalar(request->queue->runtime, request->each[place].dtype, &(Shape){0},
                             request->each[place].bytes);
    capture->has_failed |= !node;
    int entry = node ? capture_node(capture, node) : 0;
    node_release(node);
    return entry;
  }
  for (int i = 0; request->in_place && !capture->has_failed && i < request->count; i++) {
    const Array *other = request->each[i].array;
    if (request->each[i].kind != ENTRY_OUTPUT || other->storage != input->storage ||
        !layout_equal(&other->layout, &input->layout))
      continue;
    capture->entries[request->each[i].entry].overwrites = false;
    return request->each[i].entry;
  }
  return capture_array(capture, input);
}

Capture *plan_push_capture(lua_State *L, PlanRequest *request) {
  Capture *capture = capture_push(L, request->queue);
  int plan = capture_plan(capture, &request->shape, request->order, request->row_length);
  if (!capture->has_failed) capture->keys[plan].definition = request->has_vectors;
  for (int i = 0; i < request->count; i++) {
    EntryKind kind = request->each[i].kind;
    const Array *array = request->each[i].array;
    if (kind == ENTRY_WHOLE_INPUT)
      capture_use(capture, kind, capture_array(capture, array));
    else if (kind != ENTRY_INPUT)
      request->each[i].entry = capture_output(capture, kind, array->storage, &array->layout, -1);
  }
  for (int i = 0; i < request->count; i++)
    if (request->each[i].kind == ENTRY_INPUT)
      capture_use(capture, ENTRY_INPUT, capture_input(capture, request, i));
  return capture;
}

void plan_push_signature(lua_State *L) {
  lua_getiuservalue(L, -1, 1);
  lua_getfield(L, -1, "signature");
  lua_replace(L, -2);
}

/* ({queue, shape, order, row_length, in_place, has_vectors, inputs, dtypes, outputs,
   whole_inputs, whole_outputs}) launches whatever cannot be fused, and gives the plan and its
   signature. */
static int l_plan(lua_State *L) {
  PlanRequest request;
  plan_read_request(L, &request);
  for (int i = 0; i < request.count; i++)
    if (request.each[i].kind != ENTRY_INPUT) array_evaluate(L, request.each[i].array);
  Capture *capture = plan_push_capture(L, &request);
  const Schedule *schedule = execute(L, capture);
  capture->plan_step = &schedule->steps[schedule->step_count - 1];
  plan_push_signature(L);
  lua_insert(L, -2);
  lua_setiuservalue(L, -3, 1);
  return 2;
}

/* (plan, {kernel, groups, arguments}) gives false if the device refused a work-group that large. */
static int l_run(lua_State *L) {
  Capture *capture = capture_check(L, 1);
  OwnArgument arguments[MAX_OWN_PARAMETERS];
  KernelLaunch given = kernel_launch_read(L, 2, arguments);
  lua_pushboolean(L, execute_step(L, capture, capture->plan_step, &given));
  return 1;
}

void plan_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"plan", l_plan}, {"run", l_run}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
