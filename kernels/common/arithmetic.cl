/* Lua's division, modulo and shifts, and exact integer powers. A program expands the macros once
   for each type T that it needs; W is the unsigned type in which T wraps round.
   No input causes a division by zero or one that overflows, since either can kill the process on
   a CPU. Expects common/extensions.cl and common/prelude.cl. */

#define IS_MINUS_ONE(b) ((b) < 0 && (b) == -1)
#define SAFE_DIVISOR(b) ((b) == 0 || IS_MINUS_ONE(b) ? 1 : (b))

#define INTEGER_FUNCTIONS(T, W) \
  INLINE T truncated_modulo_##T(T a, T b) { \
    return a % SAFE_DIVISOR(b); \
  } \
  INLINE T modulo_##T(T a, T b) { \
    const T rest = truncated_modulo_##T(a, b); \
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest; \
  } \
  INLINE T floor_divide_##T(T a, T b) { \
    const T quotient = \
        a / SAFE_DIVISOR(b) - (truncated_modulo_##T(a, b) != 0 && (a < 0) != (b < 0)); \
    return b == 0 ? 0 : IS_MINUS_ONE(b) ? (T)(0 - (W)a) : quotient; \
  } \
  INLINE T power_##T(T base, T exponent) { \
    if (exponent < 0) return base == 1 || IS_MINUS_ONE(base) ? (exponent & 1 ? base : 1) : 0; \
    W result = 1; \
    for (W factor = base, rest = exponent; rest; rest >>= 1, factor *= factor) \
      if (rest & 1) result *= factor; \
    return result; \
  } \
  INLINE T shift_up_##T(T a, W count) { \
    return count >= 8 * sizeof(T) ? 0 : (W)a << count; \
  } \
  INLINE T shift_down_##T(T a, W count) { \
    return count >= 8 * sizeof(T) ? (T)(a < 0 ? -1 : 0) : a >> count; \
  } \
  INLINE T shift_left_##T(T a, T count) { \
    return count < 0 ? shift_down_##T(a, 0 - (W)count) : shift_up_##T(a, count); \
  } \
  INLINE T shift_right_##T(T a, T count) { \
    return count < 0 ? shift_up_##T(a, 0 - (W)count) : shift_down_##T(a, count); \
  }

/* T may be a vector here. */
#define FLOAT_FUNCTIONS(T, fmod_function) \
  /* OpenCL lets a quotient be a few ulp off, so 41 / 41 could round down to 0. One step of \
     Newton's method corrects that. The step is kept only if it leaves a smaller remainder. */ \
  INLINE T floor_divide_##T(T a, T b) { \
    const T rough = a / b, rest = fma(-rough, b, a), better = rough + rest / b; \
    const T best = fabs(fma(-better, b, a)) < fabs(rest) ? better : rough; \
    return UNLESS_NAN(floor, best); \
  } \
  /* The test keeps a divisor of 0 from fmod. See QUIRK_HANGS_ON_FMOD_BY_ZERO. */ \
  INLINE T truncated_modulo_##T(T a, T b) { \
    return b == 0 ? (T)NAN : fmod_function(a, b); \
  } \
  INLINE T modulo_##T(T a, T b) { \
    const T rest = truncated_modulo_##T(a, b); \
    return (rest < 0 && b > 0) || (rest > 0 && b < 0) ? rest + b : rest; \
  }

INLINE bool same_bytes(const void *a, const void *b, int size) {
  bool same = true;
  for (int k = 0; k < size; k++) same &= ((const uchar *)a)[k] == ((const uchar *)b)[k];
  return same;
}

/* This is nextafter for float16 values, which are held as their bits. */
INLINE ushort next_half(ushort from, ushort toward) {
  const float a = lunacl_from_half(from), b = lunacl_from_half(toward);
  if (a != a || b != b || a == b) return a != a ? from : toward;
  return a == 0 ? (toward & 0x8000) | 1 : from + ((a < b) == (a > 0) ? 1 : -1);
}
