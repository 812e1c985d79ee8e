/* Turns the layout of a view back into a map of indices, so that it needs no memory under it. */
#ifndef LUNACL_INDEX_MAP_H
#define LUNACL_INDEX_MAP_H

#include "graph/node.h"

/* Finds the map from a view of a contiguous base to that base. There is none if the view has
   another dtype, or if one of its axes runs across several of the base's. */
bool index_map_of_view(const Layout *view, const Layout *base, IndexMap *map);

/* If the view is a box within a contiguous array that fills `block_size` bytes, this gives that
   array and the index of the box's first element. */
bool index_map_of_box(const Layout *view, size_t block_size, Layout *base, IndexMap *map);

#endif
