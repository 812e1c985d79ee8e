/* Shapes, and where a view's elements lie in its storage. */
#ifndef LUNACL_LAYOUT_H
#define LUNACL_LAYOUT_H

#include "types/dtype.h"

enum { MAX_AXES = 8 };

typedef struct {
  int ndim;
  int64_t extent[MAX_AXES];
} Shape;

typedef struct {
  const DType *dtype;
  Shape shape;
  int64_t offset, stride[MAX_AXES]; /* in bytes */
} Layout;

typedef struct {
  size_t begin, end;
} Span;

static inline bool spans_overlap(Span a, Span b) {
  return a.begin < b.end && b.begin < a.end;
}

int64_t shape_size(const Shape *shape);
bool shape_equal(const Shape *a, const Shape *b);

/* Widens `shape` so that `other` broadcasts to it. False if they do not fit together. */
bool shape_broadcast(Shape *shape, const Shape *other);

/* Whether `shape` broadcasts to `target` as it is. Extra leading axes of 1 do not matter. */
bool shape_fits(const Shape *shape, const Shape *target);

/* Raises if the elements could not be counted, or addressed in bytes. */
void shape_check_size(lua_State *L, const Shape *shape, const DType *dtype);

/* Reads a count or a list of counts. */
Shape shape_check(lua_State *L, int index);

/* Pushes "{2, 3}". */
const char *shape_describe(lua_State *L, const Shape *shape);
void push_integers(lua_State *L, const int64_t *values, int count);

Layout layout_contiguous(const DType *dtype, const Shape *shape);

/* The same elements in a shape that they fit. An axis along which they repeat has stride 0. */
Layout layout_broadcast(const Layout *layout, const Shape *shape);

bool layout_is_contiguous(const Layout *layout);
bool layout_equal(const Layout *a, const Layout *b);
size_t layout_bytes(const Layout *layout);
Span layout_span(const Layout *layout);

#endif
