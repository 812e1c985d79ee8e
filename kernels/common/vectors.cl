/* What a CPU's kernels need in order to work on vectors of 16 lanes. See QUIRK_HAS_CLANG_VECTORS.
   Expects common/prelude.cl. */

#undef LIKELY
#define LIKELY(condition) __builtin_expect(condition, 1)

/* A driver's convert_ functions go lane by lane, and this is one instruction. */
#define CAST_16(T, x) __builtin_convertvector(x, T)

#if __has_builtin(__builtin_elementwise_roundeven)
#define RINT_16(x) __builtin_elementwise_roundeven(x)
#define FLOOR_16(x) __builtin_elementwise_floor(x)
#else
#define RINT_16(x) rint(x)
#define FLOOR_16(x) floor(x)
#endif

#if __has_builtin(__builtin_reduce_or)
#define ANY_16(holds) (__builtin_reduce_or(holds) < 0)
#else
#define ANY_16(holds) any(holds)
#endif

/* Makes bools of what a comparison of vectors gives. */
#define TRUTH(comparison) (CAST_16(uchar16, comparison) & (uchar16)1)

#define LANE_NUMBERS(T) (T##16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)

#define LANES_OF(T) \
  union { \
    T##16 all; \
    T each[16]; \
  }

/* Gives true in the lanes from `first` to just before `end`. Neither need be a lane. */
INLINE uchar16 lanes_between(long first, long end) {
  const int16 lanes = LANE_NUMBERS(int);
  return TRUTH((lanes >= (int)LESSER(GREATER(first, 0), 16)) &
               (lanes < (int)LESSER(GREATER(end, 0), 16)));
}

/* Counts the bits of pairs, of fours and of bytes, and then adds up the bytes. U is unsigned. */
#define VECTOR_POPCOUNT(U) \
  INLINE U##16 popcount_##U##16(U##16 x) { \
    const U ones = (U) ~(U)0; \
    x -= x >> 1 & (U)(ones / 3); \
    x = (x & (U)(ones / 5)) + (x >> 2 & (U)(ones / 5)); \
    return (x + (x >> 4) & (U)(ones / 17)) * (U)(ones / 255) >> 8 * (int)sizeof(U) - 8; \
  }

/* The divisions of common/arithmetic.cl, which must be defined for T too. A CPU divides no vectors
   of integers, but a double holds the quotient of all but the longest. */
#define VECTOR_DIVISIONS(T, U) \
  INLINE T##16 floor_divide_##T##16(T##16 a, T##16 b) { \
    const double16 wide = CAST_16(double16, a); \
    if (sizeof(T) == 8 && ANY_16((wide > 0x1p52) | (wide < -0x1p52))) { \
      LANES_OF(T) u; \
      FOR_ROLLED (int l = 0; l < 16; l++) u.each[l] = floor_divide_##T(a[l], b[l]); \
      return u.all; \
    } \
    const T##16 divisor = (b == (T##16)0) | ((b < (T##16)0) & (b == (T##16) - 1)) ? (T##16)1 : b; \
    const T##16 whole = CAST_16(T##16, FLOOR_16(wide / CAST_16(double16, divisor))); \
    return divisor == b ? whole : as_##T##16(as_##U##16(a)*as_##U##16(b)); \
  } \
  INLINE T##16 modulo_##T##16(T##16 a, T##16 b) { \
    const U##16 rest = as_##U##16(a)-as_##U##16(floor_divide_##T##16(a, b)) * as_##U##16(b); \
    return b == (T##16)0 ? b : as_##T##16(rest); \
  }

INLINE float16 floats_of_halves(ushort16 bits) {
  return vload_half16(0, (const half *)&bits);
}

INLINE ushort16 halves_of_floats(float16 values) {
  ushort16 bits;
  vstore_half16_rte(values, 0, (half *)&bits);
  return bits;
}
