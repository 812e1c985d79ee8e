/* Which pixel stands in for one outside the picture. Expects one BORDER_ macro. */

#include "common/prelude.cl"

#define OUTSIDE (-1) /* the fill value stands in */

/* After how many pixels the border repeats, or 0. */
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
#else
  const long period = period_of(size), rest = place % period,
             phase = rest < 0 ? rest + period : rest;
  return phase < size ? phase : period - phase - (period == 2L * size);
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
