/* Each function gives the element that a repeating border puts at an index outside an axis. */

#ifndef LUNACL_BORDERS
#define LUNACL_BORDERS

INLINE long wrapped_index(long i, long extent) {
  const long rest = i % extent;
  return rest < 0 ? rest + extent : rest;
}

/* The element at the edge is repeated. */
INLINE long reflected_index(long i, long extent) {
  const long phase = wrapped_index(i, 2 * extent);
  return phase < extent ? phase : 2 * extent - 1 - phase;
}

/* The element at the edge is not repeated. */
INLINE long mirrored_index(long i, long extent) {
  const long period = GREATER(2 * extent - 2, 1), phase = wrapped_index(i, period);
  return phase < extent ? phase : period - phase;
}

#endif
