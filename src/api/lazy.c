#include "api/lazy.h"

#include "api/sharded.h"
#include "graph/description.h"
#include "graph/evaluate.h"

static int check_axis(lua_State *L, int index, int ndim) {
  lua_Integer axis = luaL_checkinteger(L, index);
  luaL_argcheck(L, axis >= 1 && axis <= ndim, index, "no such axis");
  return (int)axis - 1;
}

static Array *check_filled(lua_State *L, int index) {
  Array *array = array_check(L, index);
  luaL_argcheck(L, shape_size(&array->layout.shape) > 0, index, "empty");
  return array;
}

/* (array, operation, set of axes or nil for all, keepdims, label) */
static int l_reduce(lua_State *L) {
  static const char *const names[] = {"add", "mul", "minimum", "maximum", NULL};
  static const OperationId ids[] = {OP_add, OP_mul, OP_minimum, OP_maximum};
  Array *array = check_filled(L, 1);
  const Operation *operation = &operations[ids[luaL_checkoption(L, 2, NULL, names)]];
  const char *label = luaL_checkstring(L, 5);
  Shape shape = {0};
  unsigned axes = 0;
  for (int axis = 0; axis < array->layout.shape.ndim; axis++) {
    bool is_reduced = lua_isnil(L, 3) || lua_rawgeti(L, 3, axis + 1) != LUA_TNIL;
    lua_settop(L, 5);
    axes |= (unsigned)is_reduced << axis;
    if (!is_reduced || lua_toboolean(L, 4))
      shape.extent[shape.ndim++] = is_reduced ? 1 : array->layout.shape.extent[axis];
  }
  /* Without `keepdims` the result is a view of the node, which always keeps its axes. */
  Array *result = array_new(L, array->queue, array->layout.dtype, &shape);
  array_defer(L, result, node_reduction(operation, axes, label, array_node(array)),
              array_is_shared(array));
  return 1;
}

/* (array, shape, elements before it on each axis, border, fill of its dtype for "constant") */
static int l_pad(lua_State *L) {
  Array *array = check_filled(L, 1);
  Shape shape = shape_check(L, 2);
  luaL_argcheck(L, shape.ndim == array->layout.shape.ndim, 2, "wrong number of axes");
  int64_t before[MAX_AXES];
  for (int axis = 0; axis < shape.ndim; axis++) {
    lua_geti(L, 3, axis + 1);
    before[axis] = luaL_checkinteger(L, -1);
    lua_pop(L, 1);
  }
  Border border = (Border)luaL_checkoption(L, 4, NULL, border_names);
  Array *fill = border == BORDER_CONSTANT ? array_check(L, 5) : NULL;
  if (fill) {
    array_check_context(L, fill, array->queue);
    luaL_argcheck(L, fill->layout.dtype == array->layout.dtype && fill->layout.shape.ndim == 0, 5,
                  "not one element of the array's dtype");
  }
  Array *result = array_new(L, array->queue, array->layout.dtype, &shape);
  Node *node = node_pad(&shape, before, border, array_node(array), fill ? array_node(fill) : NULL);
  array_defer(L, result, node, array_is_shared(array) || (fill && array_is_shared(fill)));
  return 1;
}

/* (array, count, axis) is the pad that keeps the shape and wraps round. */
static int l_roll(lua_State *L) {
  Array *array = check_filled(L, 1);
  const Shape *shape = &array->layout.shape;
  int axis = check_axis(L, 3, shape->ndim);
  int64_t before[MAX_AXES] = {0};
  before[axis] = luaL_checkinteger(L, 2) % shape->extent[axis];
  Array *result = array_new(L, array->queue, array->layout.dtype, shape);
  array_defer(L, result, node_pad(shape, before, BORDER_WRAP, array_node(array), NULL),
              array_is_shared(array));
  return 1;
}

/* (array, axis, int64 indices from 0 that are in range, shape that they broadcast to). The array's
   earlier axes are the first of that shape, and its later ones the last. */
static int l_gather(lua_State *L) {
  Array *array = array_check(L, 1), *indices = array_check(L, 3);
  const Shape *source = &array->layout.shape;
  int gathered = check_axis(L, 2, source->ndim);
  Shape shape = shape_check(L, 4);
  array_check_context(L, indices, array->queue);
  luaL_argcheck(L, shape.ndim >= source->ndim - 1 && shape_fits(&indices->layout.shape, &shape), 4,
                "does not fit");
  IndexMap map = {0};
  for (int axis = 0; axis < shape.ndim; axis++) {
    int from_end = axis + source->ndim - shape.ndim;
    map.source_axis[axis] = (int8_t)(axis < gathered       ? axis
                                     : from_end > gathered ? from_end
                                                           : NO_AXIS);
    map.step[axis] = 1;
  }
  Array *result = array_new(L, array->queue, array->layout.dtype, &shape);
  array_defer(L, result,
              node_gather(&shape, &map, gathered, array_node(array), array_node(indices)),
              array_is_shared(array) || array_is_shared(indices));
  return 1;
}

/* (definition, label, dtype, shape, two contiguous arrays, arrays that broadcast to the shape...)
 */
static int l_call(lua_State *L) {
  enum { FIRST = 5, WHOLE_OPERANDS = 2 };
  int definition = (int)luaL_checkinteger(L, 1), count = lua_gettop(L) - FIRST + 1;
  const char *label = luaL_checkstring(L, 2);
  Shape shape = shape_check(L, 4);
  luaL_argcheck(L, count >= WHOLE_OPERANDS && count <= MAX_OPERANDS, FIRST, "wrong count");
  Array *arrays[MAX_OPERANDS], *first = array_check(L, FIRST);
  bool is_shared = false;
  for (int i = 0; i < count; i++) {
    const Layout *layout = &(arrays[i] = array_check(L, FIRST + i))->layout;
    array_check_context(L, arrays[i], first->queue);
    bool fits =
        i < WHOLE_OPERANDS ? layout_is_contiguous(layout) : shape_fits(&layout->shape, &shape);
    luaL_argcheck(L, fits, FIRST + i, "does not fit");
    if (i < WHOLE_OPERANDS) array_evaluate(L, arrays[i]);
    is_shared |= array_is_shared(arrays[i]);
  }
  Array *result = array_new(L, first->queue, dtype_check(L, 3), &shape);
  Node *operands[MAX_OPERANDS];
  for (int i = 0; i < count; i++) operands[i] = array_node(arrays[i]);
  array_defer(L, result, node_call(definition, label, &result->layout, operands, count), is_shared);
  return 1;
}

/* Gives its arguments, and then the arrays in those that are tables. */
static int l_with_listed_arrays(lua_State *L) {
  for (int index = 1, given = lua_gettop(L); index <= given; index++) {
    if (!lua_istable(L, index)) continue;
    for (lua_pushnil(L); lua_next(L, index);) {
      luaL_checkstack(L, LUA_MINSTACK, "too many arrays at once");
      if (array_test(L, -1) || object_test(L, -1, &sharded_kind))
        lua_insert(L, -2);
      else
        lua_pop(L, 1);
    }
  }
  return lua_gettop(L);
}

static int l_eval(lua_State *L) {
  int given = lua_gettop(L), count = l_with_listed_arrays(L);
  arrays_evaluate(L, count);
  for (int index = 1; index <= count; index++) {
    if (!object_test(L, index, &sharded_kind)) continue;
    lua_pushvalue(L, index);
    hook_call(L, HOOK_SHARDED_EVAL, 1);
    lua_pop(L, 1);
  }
  lua_settop(L, given);
  return given;
}

/* (arrays of one queue) gives the description of the graph that `eval` would schedule. */
static int l_description(lua_State *L) {
  Capture *capture = capture_push_arrays(L, array_check(L, 1)->queue, lua_gettop(L));
  capture_finish(L, capture);
  description_push(L, capture);
  object_release(L, -2);
  return 1;
}

void lazy_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"reduce", l_reduce},
                                       {"pad", l_pad},
                                       {"roll", l_roll},
                                       {"gather", l_gather},
                                       {"call", l_call},
                                       {"eval", l_eval},
                                       {"description", l_description},
                                       {"with_listed_arrays", l_with_listed_arrays},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
