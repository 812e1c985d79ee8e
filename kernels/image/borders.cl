/* Maps a coordinate outside the picture to the pixel that the border mode puts there.
   Expects one of BORDER_CLAMP, BORDER_CONSTANT, BORDER_WRAP, BORDER_REFLECT and BORDER_MIRROR. */

#include "common/prelude.cl"

#include "common/borders.cl"

/* pixel_at returns this where the fill value is to be used. */
#define OUTSIDE (-1)

/* Returns the number of pixels after which the border repeats, or 0 if it does not. */
INLINE long period_of(int size) {
#if defined BORDER_WRAP
  return size;
#elif defined BORDER_REFLECT
  return 2L * size;
#elif defined BORDER_MIRROR
  return GREATER(2L * size - 2, 1);
#else
  return 0;
#endif
}

INLINE int pixel_at(int place, int size) {
#if defined BORDER_CLAMP
  return LESSER(GREATER(place, 0), size - 1);
#else
  if ((uint)place < (uint)size) return place;
#if defined BORDER_CONSTANT
  return OUTSIDE;
#elif defined BORDER_WRAP
  return wrapped_index(place, size);
#elif defined BORDER_REFLECT
  return reflected_index(place, size);
#else
  return mirrored_index(place, size);
#endif
#endif
}

INLINE bool is_outside(int pixel) {
#if defined BORDER_CONSTANT
  return pixel == OUTSIDE;
#else
  return false;
#endif
}
