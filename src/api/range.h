/* The range of a launch: a count, an array, or a table of counts and options. */
#ifndef LUNACL_RANGE_H
#define LUNACL_RANGE_H

#include "graph/array.h"

enum { MAX_DIMENSIONS = 3 };

typedef struct {
  cl_uint dimensions;
  size_t global[MAX_DIMENSIONS], group[MAX_DIMENSIONS], offset[MAX_DIMENSIONS];
  bool has_group, has_offset, is_empty;
  Queue *queue; /* It is NULL unless the range names one. */
  int waits;    /* The stack index of its events, or 0. */
} Range;

/* May push what keeps the range's parts alive. */
Range range_check(lua_State *L, int index, const char *kernel);

/* Pushes "{16, 16}". */
const char *range_describe(lua_State *L, const size_t *sizes, cl_uint dimensions);

void range_open(lua_State *L);

#endif
