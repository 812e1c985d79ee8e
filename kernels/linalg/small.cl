/* Factors and solves small matrices, each in the private memory of one work-item. A matrix is
   row-major. Expects SIDE, Real, Number (Real, or a vector of two for a complex number) and
   IS_COMPLEX. */

#include "common/prelude.cl"

#if IS_COMPLEX
#define REAL_PART(a) (a).x
#define NUMBER(real) ((Number)(real, 0))
#define CONJUGATE(a) ((a) * (Number)(1, -1))
#define MAGNITUDE(a) (fabs((a).x) + fabs((a).y))

INLINE Number product(Number a, Number b) {
  return (Number)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

/* The divisor is scaled, so that its square neither overflows nor underflows. */
INLINE Number divided(Number a, Number b) {
  const Real scale = fmax(fabs(b.x), fabs(b.y));
  b /= scale;
  return product(a / scale, CONJUGATE(b)) / (b.x * b.x + b.y * b.y);
}
#else
#define REAL_PART(a) (a)
#define NUMBER(real) (real)
#define CONJUGATE(a) (a)
#define MAGNITUDE(a) fabs(a)
#define product(a, b) ((a) * (b))
#define divided(a, b) ((a) / (b))
#endif

/* Unrolled, a matrix stays in registers. A larger one would not fit, and would be slow to build. */
#if SIDE <= 6
#define FOR_SIDE FOR_UNROLLED
#else
#define FOR_SIDE for
#endif

#define FOR_EACH_ELEMENT FOR_SIDE(int r = 0; r < SIDE; r++) FOR_SIDE(int c = 0; c < SIDE; c++)

/* This is Gaussian elimination with partial pivoting. As in LAPACK, `factors` gets L below its
   diagonal and U from there, and step k swaps row k with row pivots[k], counted from 1. */
INLINE void factor_lu(global const Number *matrix, global Number *factors, global int *pivots) {
  Number a[SIDE][SIDE];
  FOR_EACH_ELEMENT a[r][c] = matrix[r * SIDE + c];
  FOR_SIDE(int k = 0; k < SIDE; k++) {
    int best = k;
    Real largest = MAGNITUDE(a[k][k]);
    FOR_SIDE(int r = k + 1; r < SIDE; r++) {
      best = MAGNITUDE(a[r][k]) > largest ? r : best;
      largest = best == r ? MAGNITUDE(a[r][k]) : largest;
    }
    pivots[k] = best + 1;
    FOR_SIDE(int r = k + 1; r < SIDE; r++) {
      FOR_SIDE(int c = 0; c < SIDE; c++) {
        const Number upper = a[k][c], lower = a[r][c];
        a[k][c] = r == best ? lower : upper;
        a[r][c] = r == best ? upper : lower;
      }
    }
    FOR_SIDE(int r = k + 1; r < SIDE; r++) {
      a[r][k] = largest == 0 ? a[r][k] : divided(a[r][k], a[k][k]);
      FOR_SIDE(int c = k + 1; c < SIDE; c++) a[r][c] -= product(a[r][k], a[k][c]);
    }
  }
  FOR_EACH_ELEMENT factors[r * SIDE + c] = a[r][c];
}

/* Solves for one column, whose elements are `step` apart in both `given` and `result`. */
INLINE void solve_lu(global const Number *factors, global const int *pivots,
                     global const Number *given, long step, global Number *result) {
  Number x[SIDE];
  FOR_SIDE(int r = 0; r < SIDE; r++) x[r] = given[r * step];
  FOR_SIDE(int k = 0; k < SIDE; k++) {
    FOR_SIDE(int r = k + 1; r < SIDE; r++) {
      const Number upper = x[k], lower = x[r];
      x[k] = r + 1 == pivots[k] ? lower : upper;
      x[r] = r + 1 == pivots[k] ? upper : lower;
    }
  }
  /* This is a loop of its own because of QUIRK_DROPS_LOOP_EXIT. */
  FOR_SIDE(int k = 1; k < SIDE; k++) {
    FOR_SIDE(int c = 0; c < k; c++) x[k] -= product(factors[k * SIDE + c], x[c]);
  }
  FOR_SIDE(int r = SIDE - 1; r >= 0; r--) {
    FOR_SIDE(int c = r + 1; c < SIDE; c++) x[r] -= product(factors[r * SIDE + c], x[c]);
    result[r * step] = x[r] = divided(x[r], factors[r * SIDE + r]);
  }
}

/* Reads only the lower triangle. Gives false if the matrix is not positive definite. */
INLINE bool factor_cholesky(global const Number *matrix, global Number *factor) {
  Number l[SIDE][SIDE];
  bool is_definite = true;
  FOR_EACH_ELEMENT {
    Number rest = c <= r ? matrix[r * SIDE + c] : NUMBER(0);
    if (c <= r) FOR_SIDE(int k = 0; k < c; k++) rest -= product(l[r][k], CONJUGATE(l[c][k]));
    if (c < r) rest /= REAL_PART(l[c][c]);
    if (c == r) is_definite &= REAL_PART(rest) > 0;
    factor[r * SIDE + c] = l[r][c] = c == r ? NUMBER(sqrt(REAL_PART(rest))) : rest;
  }
  return is_definite;
}
