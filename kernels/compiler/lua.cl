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

/* This avoids position + step, which could overflow. The rest is the same at each turn. */
INLINE bool integer_loop_goes_on(Integer position, Integer limit, Integer step) {
  return step > 0 ? limit >= LONG_MIN + step && position <= limit - step
                  : limit <= LONG_MAX + step && position >= limit - step;
}

/* A step that is lost in rounding ends the loop, which would otherwise never end. */
INLINE bool float_loop_goes_on(Real position, Real limit, Real step) {
  const Real next = position + step;
  return next != position && (step > 0 ? next <= limit : limit <= next);
}

/* This keeps NaN from pow. See QUIRK_MISCOMPILES_EXTREME_CONSTANTS. */
INLINE Real power_Real(Real x, Real y) {
  return x == x && y == y ? pow(x, y) : x == 1 || y == 0 ? 1 : x + y;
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

#ifdef RESUMES
/* Here one work-item of the driver's runs a whole group. See compiler/resuming.lua. */
#define USUALLY(holds) __builtin_expect(holds, 1)
#define GROUP_ITEMS (GROUP_X * GROUP_Y * GROUP_Z)
#define FOR_ITEMS_OF_GROUP \
  for (Integer z = 0, item = 0; z < GROUP_Z; z++) \
    for (Integer y = 0; y < GROUP_Y; y++) \
      for (Integer x = 0; x < GROUP_X; x++, item++)
#define LOCAL_ID(axis) \
  (axis == 0 ? environment->x : axis == 1 ? environment->y : axis == 2 ? environment->z : 0)
#define GLOBAL_ID(axis) \
  (Integer)(get_global_offset(axis) + get_group_id(axis) * group_size(axis) + LOCAL_ID(axis))
#define GLOBAL_SIZE(axis) (Integer)(get_global_size(axis) * group_size(axis))
#define FOR_SHARE_OF_GROUP(k, count) for (int k = 0; environment->item == 0 && k < (count); k++)
#else
#define USUALLY(holds) (holds)
#ifdef GROUP_X
#define LOCAL_ID(axis) (Integer) min((uint)get_local_id(axis), (uint)group_size(axis) - 1)
#else
#define LOCAL_ID(axis) (Integer) get_local_id(axis)
#endif
#define GLOBAL_ID(axis) (Integer) get_global_id(axis)
#define GLOBAL_SIZE(axis) (Integer) get_global_size(axis)
#define FOR_SHARE_OF_GROUP(k, count) \
  for (int start = 0, k; start < (count); start += group_size(0) * group_size(1) * group_size(2)) \
    if ((k = start + (LOCAL_ID(2) * group_size(1) + LOCAL_ID(1)) * group_size(0) + LOCAL_ID(0)) < \
        (count))
#endif

/* Keeps the first bad index for compiler/bounds.lua. */
INLINE void report_index(global long *fault, int site, Integer index, Integer extent, Integer x,
                         Integer y, Integer z) {
  if (atomic_xchg((volatile global int *)fault, 1) != 0) return;
  fault[1] = site;
  fault[2] = index;
  fault[3] = extent;
  fault[4] = x + 1;
  fault[5] = y + 1;
  fault[6] = z + 1;
}
