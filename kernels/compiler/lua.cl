/* The helpers that give compiled Lua functions the arithmetic of Lua.
   Expects REAL_BITS, the width of a Lua float, which is 32 or 64. With 32, it also expects
   math/logarithm.cl and math/trigonometry.cl. */

#include "common/prelude.cl"

#include "common/arithmetic.cl"

typedef long Integer;
#if REAL_BITS == 64
typedef double Real;
#define REAL_PI M_PI
#define real_log log
#define real_sin sin
#define real_cos cos
#else
typedef float Real;
#define REAL_PI M_PI_F
#define real_log MATH(log, float)
#define real_sin MATH(sin, float)
#define real_cos MATH(cos, float)
#endif

/* A value counts as true if its tag is TRUE_TAG or greater. */
enum { NIL_TAG, FALSE_TAG, TRUE_TAG, NUMBER_TAG };

INTEGER_FUNCTIONS(Integer, ulong)
FLOAT_FUNCTIONS(Real, fmod)

#define EXTREMES(T) \
  INLINE T least_##T(T a, T b) { \
    return b < a ? b : a; \
  } \
  INLINE T greatest_##T(T a, T b) { \
    return a < b ? b : a; \
  }
EXTREMES(Integer)
EXTREMES(Real)

/* Converts a float that has no fraction. It saturates, and NaN gives 0. */
INLINE Integer nearest_integer(Real x) {
  return x >= 0x1p63f ? LONG_MAX : x > -0x1p63f ? (Integer)x : x == x ? LONG_MIN : 0;
}

/* This avoids x == floor(x). See QUIRK_MISCOMPILES_FLOOR_OF_CONSTANT. */
INLINE bool is_whole_number(Real x) {
  return x >= -0x1p63f && x < 0x1p63f && x == (Real)(Integer)x;
}

/* Returns 0 where Lua would raise "number has no integer representation". */
INLINE Integer exact_integer(Real x) {
  return is_whole_number(x) ? (Integer)x : 0;
}

/* Returns a number with the sign of the rounding error, a - (Real)a. */
INLINE Integer lost_as_float(Integer a) {
  return (Real)a >= 0x1p63f ? -1 : a - (Integer)(Real)a;
}

INLINE Integer logical_shift(Integer a, Integer left) {
  return left <= -64 || left >= 64 ? 0 : left < 0 ? (ulong)a >> -left : (ulong)a << left;
}

/* Compares the remaining distance with the step, since position + step could overflow. */
INLINE bool integer_loop_goes_on(ulong position, ulong limit, Integer step) {
  return step > 0 ? limit - position >= (ulong)step : position - limit >= 0 - (ulong)step;
}

/* A step that is lost in rounding ends the loop, which would otherwise never end. */
INLINE bool float_loop_goes_on(Real position, Real limit, Real step) {
  const Real next = position + step;
  return next != position && (step > 0 ? next <= limit : limit <= next);
}

INLINE Real log_to_base(Real x, Real base) {
  return base == 2 ? log2(x) : base == 10 ? log10(x) : real_log(x) / real_log(base);
}

INLINE Real mantissa_of(Real x) {
  int exponent;
  return frexp(x, &exponent);
}

INLINE Integer exponent_of(Real x) {
  int exponent;
  frexp(x, &exponent);
  return exponent;
}

/* A kernel that is built for one size of work-group has GROUP_X, GROUP_Y and GROUP_Z. Knowing
   them, a compiler can drop the checks of most indices into local memory. */
INLINE Integer group_size(uint axis) {
#ifdef GROUP_X
  return axis == 0 ? GROUP_X : axis == 1 ? GROUP_Y : axis == 2 ? GROUP_Z : 1;
#else
  return get_local_size(axis);
#endif
}

INLINE Integer local_id(uint axis) {
#ifdef GROUP_X
  return min((uint)get_local_id(axis), (uint)group_size(axis) - 1);
#else
  return get_local_id(axis);
#endif
}

#define FOR_SHARE_OF_GROUP(k, count) \
  for (int start = 0, k; start < (count); start += group_size(0) * group_size(1) * group_size(2)) \
    if ((k = start + (local_id(2) * group_size(1) + local_id(1)) * group_size(0) + local_id(0)) < \
        (count))

/* Keeps the first bad index for compiler/bounds.lua. */
INLINE void report_index(global const long *first, int site, Integer index, Integer extent) {
  global long *fault = (global long *)first;
  if (atomic_xchg((volatile global int *)fault, 1) != 0) return;
  fault[1] = site;
  fault[2] = index;
  fault[3] = extent;
  for (int axis = 0; axis < 3; axis++) fault[4 + axis] = get_global_id(axis) + 1;
}
