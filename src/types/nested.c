#include "types/nested.h"

#include <limits.h>
#include <math.h>

#include "base/list.h"
#include "types/value.h"

static bool has_keys(lua_State *L, int index) {
  lua_pushnil(L);
  if (!lua_next(L, index < 0 ? index - 1 : index)) return false;
  lua_pop(L, 2);
  return true;
}

Shape nested_shape(lua_State *L, int index, const DType *dtype) {
  int64_t extents[MAX_AXES + 2];
  int depth = 0;
  bool has_named_parts = false;
  if (lua_istable(L, index)) list_length(L, index);
  lua_pushvalue(L, index);
  while (lua_istable(L, -1) && depth < (int)COUNT_OF(extents)) {
    size_t length = list_length(L, -1);
    if (length == 0 && has_keys(L, -1)) {
      has_named_parts = dtype && (dtype->category == STRUCTURE || dtype->category == COMPLEX);
      if (has_named_parts) break;
      fail(L, "expected a list counted from 1, got a table with other keys");
    }
    extents[depth++] = (int64_t)length;
    lua_rawgeti(L, -1, 1);
    lua_remove(L, -2);
  }
  lua_pop(L, 1);
  /* The innermost lists are the vectors themselves. */
  if (dtype && dtype->category == VECTOR && depth > 0 && extents[depth - 1] > 0) depth--;
  if (dtype && dtype->category == COMPLEX && !has_named_parts && depth > 0 &&
      extents[depth - 1] == 2)
    depth--;
  if (depth > MAX_AXES) fail(L, "an array has at most %d axes; the list nests deeper", MAX_AXES);
  Shape shape = {.ndim = depth};
  for (int axis = 0; axis < depth; axis++) shape.extent[axis] = extents[axis];
  shape_check_size(L, &shape, dtype ? dtype : &dtype_int64);
  return shape;
}

/* The value on top of the stack, and everything in it. */
static Category widest_category(lua_State *L, const Shape *shape, int axis) {
  if (axis == shape->ndim || !lua_istable(L, -1))
    return lua_isboolean(L, -1) ? BOOLEAN : lua_isinteger(L, -1) ? SIGNED : FLOATING;
  Category widest = BOOLEAN;
  list_length(L, -1);
  for (int64_t i = 1; i <= shape->extent[axis] && widest != FLOATING; i++) {
    lua_rawgeti(L, -1, i);
    Category category = widest_category(L, shape, axis + 1);
    if (category > widest) widest = category;
    lua_pop(L, 1);
  }
  return widest;
}

const DType *nested_dtype(lua_State *L, int index, const Shape *shape) {
  luaL_checkstack(L, MAX_AXES + LUA_MINSTACK, NULL);
  lua_pushvalue(L, index);
  Category widest = shape_size(shape) > 0 ? widest_category(L, shape, 0) : FLOATING;
  lua_pop(L, 1);
  return widest == BOOLEAN ? &dtype_bool : widest == SIGNED ? &dtype_int64 : &dtype_float32;
}

/* Gives the first number that passes the test, in the value on top of the stack, or else NaN. It
   looks one level past the shape, into the parts of complex numbers. */
static double find_number(lua_State *L, const Shape *shape, int axis, const DType *dtype,
                          bool (*test)(double number, const DType *dtype)) {
  if (lua_type(L, -1) == LUA_TNUMBER && test(lua_tonumber(L, -1), dtype))
    return lua_tonumber(L, -1);
  if (!lua_istable(L, -1) || axis > shape->ndim) return NAN;
  double found = NAN;
  list_length(L, -1);
  for (int64_t i = 1; i <= (axis < shape->ndim ? shape->extent[axis] : 2) && isnan(found); i++) {
    lua_rawgeti(L, -1, i);
    found = find_number(L, shape, axis + 1, dtype, test);
    lua_pop(L, 1);
  }
  return found;
}

static double find_in_list(lua_State *L, int index, const DType *dtype,
                           bool (*test)(double number, const DType *dtype)) {
  Shape shape = nested_shape(L, index, dtype);
  luaL_checkstack(L, MAX_AXES + LUA_MINSTACK, NULL);
  lua_pushvalue(L, index);
  double found = find_number(L, &shape, 0, dtype, test);
  lua_pop(L, 1);
  return found;
}

void nested_check_overflow(lua_State *L, int index, const DType *dtype) {
  if (dtype->category < FLOATING || dtype->needs_float64) return;
  double number = find_in_list(L, index, dtype, value_overflows);
  if (!isnan(number)) fail(L, "the list's entry %.14g does not fit in %s", number, dtype->name);
}

static bool is_negative(double number, const DType *dtype) {
  (void)dtype;
  return number < 0;
}

const DType *nested_dtype_beside(lua_State *L, int index, const DType *beside) {
  bool is_complex = beside->category == COMPLEX;
  lua_pushvalue(L, index);
  for (int depth = 0; depth <= MAX_AXES && lua_istable(L, -1); depth++) {
    list_length(L, -1);
    is_complex |= value_is_complex(L, -1);
    lua_rawgeti(L, -1, 1);
    lua_remove(L, -2);
  }
  is_complex &= !lua_isboolean(L, -1);
  lua_pop(L, 1);
  if (is_complex) return dtype_find(L, beside->needs_float64 ? "complex128" : "complex64");
  Shape shape = nested_shape(L, index, NULL);
  const DType *own = nested_dtype(L, index, &shape);
  /* No type holds both int64 and uint64. */
  if (own == &dtype_int64 && !dtype_promote(own, beside))
    return isnan(find_in_list(L, index, own, is_negative)) ? beside : own;
  return own->category == FLOATING && beside->needs_float64 ? dtype_find(L, "float64") : own;
}

typedef struct {
  const DType *dtype;
  const Shape *shape;
  Shape place;
  char *next;
} Packer;

_Noreturn static void refuse(lua_State *L, Packer *packer, int depth, const char *problem) {
  if (depth == 0) fail(L, "%s", problem);
  packer->place.ndim = depth;
  fail(L, "bad list entry at %s: %s", shape_describe(L, &packer->place), problem);
}

static void pack(lua_State *L, Packer *packer, int axis) {
  if (axis == packer->shape->ndim) {
    const char *problem = value_try_store(L, -1, packer->dtype, CAST, packer->next);
    if (problem) refuse(L, packer, axis, problem);
    packer->next += packer->dtype->size;
    return;
  }
  lua_Integer extent = packer->shape->extent[axis];
  if (!lua_istable(L, -1))
    refuse(L, packer, axis,
           lua_pushfstring(L, "expected a list of %I, got %s", extent, describe(L, -1)));
  const char *flaw = list_problem(L, -1);
  if (flaw) refuse(L, packer, axis, flaw);
  if ((lua_Integer)lua_rawlen(L, -1) != extent)
    refuse(L, packer, axis,
           lua_pushfstring(L, "the lists are ragged: expected %I entries, got %I", extent,
                           (lua_Integer)lua_rawlen(L, -1)));
  for (lua_Integer i = 1; i <= extent; i++) {
    packer->place.extent[axis] = i;
    lua_rawgeti(L, -1, i);
    pack(L, packer, axis + 1);
    lua_pop(L, 1);
  }
}

void nested_store(lua_State *L, int index, const DType *dtype, const Shape *shape, char *bytes) {
  luaL_checkstack(L, MAX_AXES + LUA_MINSTACK, NULL);
  lua_pushvalue(L, index);
  pack(L, &(Packer){.dtype = dtype, .shape = shape, .next = bytes}, 0);
  lua_pop(L, 1);
}

static void unpack(lua_State *L, const Layout *layout, int axis, const char *bytes, int64_t at) {
  if (axis == layout->shape.ndim) {
    value_push(L, layout->dtype, bytes + at);
    return;
  }
  lua_createtable(L, (int)layout->shape.extent[axis], 0);
  for (int64_t i = 0; i < layout->shape.extent[axis]; i++) {
    unpack(L, layout, axis + 1, bytes, at + i * layout->stride[axis]);
    lua_rawseti(L, -2, i + 1);
  }
}

void nested_push(lua_State *L, const Layout *layout, const char *bytes) {
  int64_t entries = 1;
  for (int axis = 0; axis < layout->shape.ndim; axis++)
    if ((entries *= layout->shape.extent[axis]) > INT_MAX)
      fail(L, "shape %s is too large for a Lua table", shape_describe(L, &layout->shape));
  luaL_checkstack(L, MAX_AXES + 2, NULL);
  unpack(L, layout, 0, bytes, layout->offset);
}
