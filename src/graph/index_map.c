#include "graph/index_map.h"

#include <stdlib.h>

/* The outermost axis of the base whose stride is no longer than this one. */
static int axis_for_stride(const Layout *base, int64_t stride) {
  for (int axis = 0; axis < base->shape.ndim; axis++)
    if (base->shape.extent[axis] > 1 && base->stride[axis] <= llabs(stride)) return axis;
  return NO_AXIS;
}

bool index_map_of_view(const Layout *view, const Layout *base, IndexMap *map) {
  if (view->dtype != base->dtype || shape_size(&view->shape) == 0) return false;
  *map = (IndexMap){0};
  int64_t rest = view->offset, least[MAX_AXES] = {0}, greatest[MAX_AXES] = {0};
  for (int axis = 0; axis < base->shape.ndim; axis++) {
    map->start[axis] = least[axis] = greatest[axis] = rest / base->stride[axis];
    rest %= base->stride[axis];
  }
  for (int axis = 0; axis < view->shape.ndim; axis++) {
    int64_t stride = view->shape.extent[axis] > 1 ? view->stride[axis] : 0;
    int source = stride != 0 ? axis_for_stride(base, stride) : NO_AXIS;
    map->source_axis[axis] = (int8_t)source;
    if (stride == 0) continue;
    if (source == NO_AXIS || stride % base->stride[source] != 0) return false;
    map->step[axis] = stride / base->stride[source];
    (stride < 0 ? least : greatest)[source] += (view->shape.extent[axis] - 1) * map->step[axis];
  }
  for (int axis = 0; axis < base->shape.ndim; axis++)
    if (least[axis] < 0 || greatest[axis] >= base->shape.extent[axis]) return false;
  return rest == 0;
}

bool index_map_of_box(const Layout *view, size_t block_size, Layout *base, IndexMap *map) {
  Shape shape = {.ndim = view->shape.ndim};
  int64_t outer = (int64_t)block_size;
  for (int axis = 0; axis < shape.ndim; axis++) {
    if (view->stride[axis] <= 0 || outer % view->stride[axis] != 0) return false;
    shape.extent[axis] = outer / view->stride[axis];
    outer = view->stride[axis];
  }
  *base = layout_contiguous(view->dtype, &shape);
  if (outer != (int64_t)view->dtype->size || !index_map_of_view(view, base, map)) return false;
  for (int axis = 0; axis < shape.ndim; axis++)
    if (view->shape.extent[axis] > 1 && map->source_axis[axis] != axis) return false;
  return true;
}
