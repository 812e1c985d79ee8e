#include "types/layout.h"

#include "base/list.h"

/* Far beyond any memory, and small enough that no offset computed from it overflows. */
#define MOST_BYTES ((int64_t)1 << 56)

int64_t shape_size(const Shape *shape) {
  int64_t size = 1;
  for (int axis = 0; axis < shape->ndim; axis++) size *= shape->extent[axis];
  return size;
}

bool shape_equal(const Shape *a, const Shape *b) {
  if (a->ndim != b->ndim) return false;
  for (int axis = 0; axis < a->ndim; axis++)
    if (a->extent[axis] != b->extent[axis]) return false;
  return true;
}

static int64_t extent_from_end(const Shape *shape, int place) {
  return place <= shape->ndim ? shape->extent[shape->ndim - place] : 1;
}

bool shape_broadcast(Shape *shape, const Shape *other) {
  Shape result = {.ndim = shape->ndim > other->ndim ? shape->ndim : other->ndim};
  for (int place = 1; place <= result.ndim; place++) {
    int64_t a = extent_from_end(shape, place), b = extent_from_end(other, place);
    if (a != b && a != 1 && b != 1) return false;
    result.extent[result.ndim - place] = a == 1 ? b : a;
  }
  *shape = result;
  return true;
}

bool shape_fits(const Shape *shape, const Shape *target) {
  Shape both = *target;
  if (!shape_broadcast(&both, shape)) return false;
  for (int place = 1; place <= both.ndim; place++)
    if (extent_from_end(&both, place) != extent_from_end(target, place)) return false;
  return true;
}

void shape_check_size(lua_State *L, const Shape *shape, const DType *dtype) {
  double bytes = (double)dtype->size;
  for (int axis = 0; axis < shape->ndim; axis++)
    if (shape->extent[axis] > 1) bytes *= (double)shape->extent[axis];
  if (bytes > (double)MOST_BYTES) fail(L, "shape %s is too large", shape_describe(L, shape));
}

Shape shape_check(lua_State *L, int index) {
  Shape shape = {.ndim = 1};
  if (lua_type(L, index) == LUA_TNUMBER) {
    shape.extent[0] = (int64_t)check_size(L, index, "a length");
  } else if (lua_istable(L, index)) {
    index = lua_absindex(L, index);
    size_t ndim = list_length(L, index), keys = 0;
    if (ndim > MAX_AXES) fail(L, "an array has at most %d axes, got %zu", MAX_AXES, ndim);
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
      if (++keys > ndim) fail(L, "a shape is a plain list, but has the key %s", describe(L, -2));
    shape.ndim = (int)ndim;
    for (int axis = 0; axis < shape.ndim; axis++) {
      lua_rawgeti(L, index, axis + 1);
      shape.extent[axis] = (int64_t)check_size(L, -1, "an axis's length");
      lua_pop(L, 1);
    }
  } else {
    fail(L, "a shape is a count or a list of counts, got %s", describe(L, index));
  }
  shape_check_size(L, &shape, &dtype_uint8);
  return shape;
}

const char *shape_describe(lua_State *L, const Shape *shape) {
  lua_pushliteral(L, "{");
  for (int axis = 0; axis < shape->ndim; axis++) {
    lua_pushfstring(L, axis ? ", %I" : "%I", (lua_Integer)shape->extent[axis]);
    lua_concat(L, 2);
  }
  lua_pushliteral(L, "}");
  lua_concat(L, 2);
  return lua_tostring(L, -1);
}

void push_integers(lua_State *L, const int64_t *values, int count) {
  lua_createtable(L, count, 0);
  for (int i = 0; i < count; i++) {
    lua_pushinteger(L, values[i]);
    lua_rawseti(L, -2, i + 1);
  }
}

Layout layout_contiguous(const DType *dtype, const Shape *shape) {
  Layout layout = {.dtype = dtype, .shape = *shape};
  int64_t stride = (int64_t)dtype->size;
  for (int axis = shape->ndim - 1; axis >= 0; axis--) {
    layout.stride[axis] = stride;
    if (shape->extent[axis] > 0) stride *= shape->extent[axis];
  }
  return layout;
}

Layout layout_broadcast(const Layout *layout, const Shape *shape) {
  Layout view = {.dtype = layout->dtype, .shape = *shape, .offset = layout->offset};
  for (int place = 1; place <= shape->ndim && place <= layout->shape.ndim; place++)
    if (extent_from_end(&layout->shape, place) == extent_from_end(shape, place))
      view.stride[shape->ndim - place] = layout->stride[layout->shape.ndim - place];
  return view;
}

bool layout_is_contiguous(const Layout *layout) {
  int64_t stride = (int64_t)layout->dtype->size;
  for (int axis = layout->shape.ndim - 1; axis >= 0; axis--) {
    int64_t extent = layout->shape.extent[axis];
    if (extent > 1 && layout->stride[axis] != stride) return shape_size(&layout->shape) == 0;
    stride *= extent;
  }
  return true;
}

bool layout_equal(const Layout *a, const Layout *b) {
  if (a->dtype != b->dtype || a->offset != b->offset || !shape_equal(&a->shape, &b->shape))
    return false;
  for (int axis = 0; axis < a->shape.ndim; axis++)
    if (a->shape.extent[axis] > 1 && a->stride[axis] != b->stride[axis]) return false;
  return true;
}

size_t layout_bytes(const Layout *layout) {
  return (size_t)shape_size(&layout->shape) * layout->dtype->size;
}

Span layout_span(const Layout *layout) {
  int64_t first = layout->offset, last = layout->offset;
  for (int axis = 0; axis < layout->shape.ndim; axis++) {
    if (layout->shape.extent[axis] == 0) return (Span){0, 0};
    int64_t reach = (layout->shape.extent[axis] - 1) * layout->stride[axis];
    *(reach < 0 ? &first : &last) += reach;
  }
  return (Span){(size_t)first, (size_t)last + layout->dtype->size};
}
