/* Arithmetic on indices, which count from 0. Expects Index, a signed type. */

#include "common/borders.cl"

/* Neither operand may be negative. Unsigned division is faster than signed. */
INLINE Index quotient(Index a, Index b) {
  return sizeof(Index) == 4 ? (uint)a / (uint)b : (ulong)a / (ulong)b;
}

INLINE Index clamped(Index i, Index least, Index greatest) {
  return LESSER(GREATER(i, least), greatest);
}

INLINE bool is_inside(Index i, Index extent) {
  return (i >= 0) & (i < extent);
}

/* Each of these gives the element that a border puts at an index, which may be outside the axis. */

INLINE Index index_clamp(Index i, Index extent) {
  return clamped(i, 0, extent - 1);
}

/* The index must be no more than one extent outside. */
INLINE Index index_wrap_once(Index i, Index extent) {
  return i < 0 ? i + extent : i >= extent ? i - extent : i;
}

INLINE Index index_wrap(Index i, Index extent) {
  return is_inside(i, extent) ? i : wrapped_index(i, extent);
}

INLINE Index index_reflect(Index i, Index extent) {
  return is_inside(i, extent) ? i : reflected_index(i, extent);
}

INLINE Index index_mirror(Index i, Index extent) {
  return is_inside(i, extent) ? i : mirrored_index(i, extent);
}
