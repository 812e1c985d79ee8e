#include "api/index.h"

#include "api/convert.h"
#include "base/list.h"
#include "graph/evaluate.h"

static lua_Integer check_index(lua_State *L, int index) {
  if (lua_isboolean(L, index))
    fail(L, "cannot index with %s: == compares identity, so make a mask with :eq",
         describe(L, index));
  lua_Integer given = check_integer(L, index, "an index");
  if (given == 0) fail(L, "index 0 is out of range: Lua counts from 1");
  return given;
}

/* An index counted from 1, or from -1 at the end, as one counted from 0. May be out of range. */
static int64_t position_of(lua_Integer given, int64_t extent) {
  return given > 0 ? given - 1 : given + extent;
}

static void select_one(lua_State *L, int index, const Layout *parent, int axis, Layout *view) {
  int64_t extent = parent->shape.extent[axis],
          position = position_of(check_index(L, index), extent);
  if (position < 0 || position >= extent)
    fail(L, "index %s is out of range for axis %d of length %lld", describe(L, index), axis + 1,
         (long long)extent);
  view->offset += position * parent->stride[axis];
}

static void keep_axis(Layout *view, int64_t extent, int64_t stride) {
  view->shape.extent[view->shape.ndim] = extent;
  view->stride[view->shape.ndim++] = stride;
}

/* The key that `lua_next` has pushed, which must be from 1 to `length`. */
static int check_key(lua_State *L, size_t length, const char *what) {
  lua_Integer key = lua_isinteger(L, -2) ? lua_tointeger(L, -2) : 0;
  if (key < 1 || key > (lua_Integer)length)
    fail(L, "%s, but this has an entry at %s", what, describe(L, -2));
  return (int)key;
}

static void select_range(lua_State *L, int range, const Layout *parent, int axis, Layout *view) {
  list_length(L, range);
  lua_Integer ends[2] = {0}, step = 1;
  for (lua_pushnil(L); lua_next(L, range); lua_pop(L, 1)) {
    int key = check_key(L, 3, "a range is {first, last [, step]}");
    if (key == 3)
      step = check_integer(L, -1, "a step");
    else
      ends[key - 1] = check_index(L, -1);
  }
  if (step == 0) fail(L, "a range's step cannot be 0");
  int64_t extent = parent->shape.extent[axis];
  int64_t low = ends[step < 0] ? position_of(ends[step < 0], extent) : 0;
  int64_t high = ends[step > 0] ? position_of(ends[step > 0], extent) : extent - 1;
  if (low < 0) low = 0;
  if (high >= extent) high = extent - 1;
  uint64_t stride = step > 0 ? (uint64_t)step : 0 - (uint64_t)step;
  int64_t count = high < low ? 0 : (int64_t)((uint64_t)(high - low) / stride) + 1;
  if (count > 0) view->offset += (step > 0 ? low : high) * parent->stride[axis];
  keep_axis(view, count, count > 1 ? step * parent->stride[axis] : parent->stride[axis]);
}

/* The view that the key at index 2 picks. */
static Layout select_view(lua_State *L, const Layout *parent) {
  Layout view = {.dtype = parent->dtype, .offset = parent->offset};
  bool is_list = lua_istable(L, 2);
  if (!is_list && lua_type(L, 2) != LUA_TNUMBER && !lua_isboolean(L, 2))
    fail(L, "cannot index an array with %s", describe(L, 2));
  size_t count = is_list ? list_length(L, 2) : 1;
  if (count > (size_t)parent->shape.ndim)
    fail(L, "too many indices: %zu for shape %s%s", count, shape_describe(L, &parent->shape),
         count == 2 ? "; a range is written a[{{first, last}}]" : "");
  if (is_list)
    for (lua_pushnil(L); lua_next(L, 2); lua_pop(L, 1))
      check_key(L, count, "an index list has an entry per axis");
  for (int axis = 0; axis < parent->shape.ndim; axis++) {
    if ((size_t)axis >= count) {
      keep_axis(&view, parent->shape.extent[axis], parent->stride[axis]);
    } else if (!is_list) {
      select_one(L, 2, parent, axis, &view);
    } else {
      if (lua_rawgeti(L, 2, axis + 1) == LUA_TTABLE)
        select_range(L, lua_gettop(L), parent, axis, &view);
      else
        select_one(L, -1, parent, axis, &view);
      lua_pop(L, 1);
    }
  }
  return view;
}

/* Whether the key at index 2 is an array, or a list that has one. */
static bool has_array_key(lua_State *L) {
  bool is_found = array_test(L, 2);
  for (int axis = 1; lua_istable(L, 2) && axis <= MAX_AXES && !is_found; axis++) {
    int type = lua_rawgeti(L, 2, axis);
    is_found = type == LUA_TUSERDATA && array_test(L, -1);
    lua_pop(L, 1);
    if (type == LUA_TNIL) break;
  }
  return is_found;
}

int l_array_get(lua_State *L) {
  if (has_array_key(L)) {
    hook_call(L, HOOK_GET_BY_ARRAY, 2);
    return 1;
  }
  Array *array = array_check(L, 1);
  const Shape *shape = &array->layout.shape;
  /* One past the end is nil, so that ipairs stops there. */
  if (shape->ndim > 0 && lua_tointeger(L, 2) == shape->extent[0] + 1) return 0;
  Layout layout = select_view(L, &array->layout);
  if (layout.shape.ndim == 0 || !array_can_view(array, &layout)) array_evaluate(L, array);
  if (layout.shape.ndim > 0) {
    array_view(L, array, &layout);
  } else {
    Array element = *array;
    element.layout = layout;
    array_push_values(L, &element);
  }
  return 1;
}

int l_array_put(lua_State *L) {
  if (has_array_key(L)) {
    hook_call(L, HOOK_SET_BY_ARRAY, 3);
    return 0;
  }
  Array *array = array_check(L, 1);
  Layout layout = select_view(L, &array->layout);
  array_evaluate(L, array);
  Array part = *array;
  part.layout = layout;
  array_set(L, &part, 3);
  return 0;
}
