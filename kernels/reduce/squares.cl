/* Sums of squares that neither overflow nor underflow (Blue, 1978). A sum is a vector of three
   accumulators: x for small numbers, scaled up; y for ordinary ones; z for large ones, scaled down.

   Expects Real, Real4 and REAL_BITS. */

#if REAL_BITS == 64
#define SMALL 0x1p-450
#define LARGE 0x1p450
#define UP 0x1p600
#define DOWN 0x1p-600
#else
#define SMALL 0x1p-40f
#define LARGE 0x1p40f
#define UP 0x1p84f
#define DOWN 0x1p-84f
#endif

/* Returns weight * x * x, in the accumulator that suits x. NaN counts as ordinary. */
static inline __attribute__((always_inline)) Real4 square_of(Real x, Real weight) {
  const bool is_small = fabs(x) < SMALL;
  const bool is_large = fabs(x) > LARGE;
  const Real scaled = x * (is_small ? UP : is_large ? DOWN : 1), square = scaled * scaled * weight;
  return (Real4)(is_small ? square : 0, is_small | is_large ? 0 : square, is_large ? square : 0, 0);
}

/* Returns sum / divisor, or its square root. If there are large numbers, the small ones are left
   out, since rounding would lose them anyway. */
static inline __attribute__((always_inline)) Real total_of(Real4 sum, Real divisor, bool is_root) {
  const Real scale = sum.z != 0 ? UP : sum.y != 0 ? 1 : DOWN;
  const Real scaled = sum.z != 0   ? sum.z + sum.y * DOWN * DOWN
                      : sum.y != 0 ? sum.y + sum.x * DOWN * DOWN
                                   : sum.x;
  return is_root ? sqrt(scaled / divisor) * scale : scaled / divisor * scale * scale;
}
