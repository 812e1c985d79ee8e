/* Complex arithmetic. A program expands COMPLEX_FUNCTIONS once for each type: C is the vector that
   holds a number, R is its real type, and R_MAX is the greatest finite R.
   A real or imaginary part that fits in R comes out finite, even where the textbook formula would
   overflow or underflow on the way. Infinities and signed zeros follow C99. */

/* Above this, exp(-x) is negligible beside exp(x), so sinh and cosh both equal exp(x) / 2. */
#define HYPERBOLIC_LIMIT 20

/* Beyond this, 1 is negligible beside a number. Its square is still a finite float. */
#define FAR_FROM_ONE 0x1p60f

#define COMPLEX_FUNCTIONS(C, R, R_MAX) \
  INLINE C complex_mul_##C(C a, C b) { \
    return (C)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); \
  } \
  /* Returns a power of four that scales `a` well away from overflow and underflow. */ \
  INLINE R complex_scale_##C(C a) { \
    const R size = fmax(fabs(a.x), fabs(a.y)); \
    return size > R_MAX / 4 ? (R)0.25f : size < 0x1p30f / R_MAX ? (R)0x1p60f : 1; \
  } \
  /* This is Smith's method, which does not square the divisor. */ \
  INLINE C complex_div_##C(C a, C b) { \
    if (b.y == 0) return a / b.x; \
    const R above = complex_scale_##C(a), below = complex_scale_##C(b); \
    a *= above; \
    b *= below; \
    const bool is_flat = fabs(b.x) >= fabs(b.y); \
    const R ratio = is_flat ? b.y / b.x : b.x / b.y; \
    const C top = is_flat ? (C)(a.x + a.y * ratio, a.y - a.x * ratio) \
                          : (C)(a.x * ratio + a.y, a.y * ratio - a.x); \
    return top / (is_flat ? b.x + b.y * ratio : b.x * ratio + b.y) * (below / above); \
  } \
  INLINE C complex_sqrt_##C(C a) { \
    if (isinf(a.y)) return (C)(INFINITY, a.y); \
    const R scale = complex_scale_##C(a), root = scale > 1 ? 0x1p30f : scale < 1 ? 0.5f : 1; \
    const R larger = sqrt((fabs(a.x) * scale + hypot(a.x * scale, a.y * scale)) / 2) / root; \
    const R smaller = larger == 0 ? 0 : fabs(a.y) / (2 * larger); \
    return a.x >= 0 ? (C)(larger, copysign(smaller, a.y)) : (C)(smaller, copysign(larger, a.y)); \
  } \
  /* Returns scale * exp(x) * direction. A large exp(x) is applied as four factors, so that \
     nothing overflows unless the result does. */ \
  INLINE C complex_scaled_exp_##C(R x, C direction, R scale) { \
    const bool is_large = x > (sizeof(R) == 4 ? 88 : 709); \
    const R factor = exp(is_large ? x / 4 : x); \
    const C start = direction * (factor * scale); \
    const C grown = is_large ? start * factor * factor * factor : start; \
    return (C)(grown.x, direction.y == 0 ? direction.y : grown.y); \
  } \
  INLINE C complex_exp_##C(C a) { \
    if (isinf(a.x) && !isfinite(a.y)) return a.x < 0 ? (C)(0) : (C)(a.x, NAN); \
    return complex_scaled_exp_##C(a.x, (C)(cos(a.y), sin(a.y)), 1); \
  } \
  INLINE C complex_log_##C(C a) { \
    const R larger = fmax(fabs(a.x), fabs(a.y)), smaller = fmin(fabs(a.x), fabs(a.y)); \
    const R scale = complex_scale_##C(a), size = hypot(a.x * scale, a.y * scale); \
    /* Near the unit circle, log(size) would lose its digits to cancellation. */ \
    const R real = size > 0.75f && size < 1.25f \
                       ? log1p((larger - 1) * (larger + 1) + smaller * smaller) / 2 \
                       : log(size) - log(scale); \
    return (C)(real, atan2(a.y, a.x)); \
  } \
  /* Small integer powers use repeated multiplication, which is exact where it can be. */ \
  INLINE C complex_pow_##C(C a, C b) { \
    const bool is_zero = a.x == 0 && a.y == 0; \
    if (b.y == 0 && fabs(b.x) <= 100 && b.x == floor(b.x)) { \
      C power = (C)(1, 0), factor = a; \
      for (int rest = fabs(b.x); rest; rest >>= 1, factor = complex_mul_##C(factor, factor)) \
        if (rest & 1) power = complex_mul_##C(power, factor); \
      const bool is_out_of_range = \
          !all(isfinite(power)) || (b.x < 0 && power.x == 0 && power.y == 0); \
      if (!is_out_of_range || is_zero || !all(isfinite(a))) \
        return b.x < 0 ? complex_div_##C((C)(1, 0), power) : power; \
    } \
    if (is_zero) return (C)(b.x > 0 ? 0 : NAN); \
    return complex_exp_##C(complex_mul_##C(b, complex_log_##C(a))); \
  } \
  /* The complex sinh and cosh have one formula, with the real sinh and cosh swapped. */ \
  INLINE C complex_hyperbolic_##C(C a, bool is_sinh) { \
    if (isinf(a.x) && !isfinite(a.y)) return (C)(INFINITY, NAN); \
    const R side = copysign((R)1, a.x), x = fabs(a.x); \
    const C direction = (C)(cos(a.y), sin(a.y)) * (is_sinh ? (C)(side, 1) : (C)(1, side)); \
    if (!(x <= HYPERBOLIC_LIMIT)) return complex_scaled_exp_##C(x, direction, 0.5f); \
    const R odd = sinh(x), even = cosh(x); \
    const C value = direction * (is_sinh ? (C)(odd, even) : (C)(even, odd)); \
    return x == 0 && !isfinite(a.y) ? (is_sinh ? (C)(a.x, NAN) : (C)(NAN, 0)) : value; \
  } \
  INLINE C complex_sinh_##C(C a) { \
    return complex_hyperbolic_##C(a, true); \
  } \
  INLINE C complex_cosh_##C(C a) { \
    return complex_hyperbolic_##C(a, false); \
  } \
  INLINE C complex_tanh_##C(C a) { \
    const R sine = sin(a.y), cosine = cos(a.y); \
    if (fabs(a.x) > HYPERBOLIC_LIMIT && (isinf(a.x) || isfinite(a.y))) \
      return (C)(sign(a.x), isinf(a.x) ? 0 : 4 * sine * cosine * exp(-2 * fabs(a.x))); \
    const R odd = sinh(a.x), size = odd * odd + cosine * cosine; \
    return (C)(odd * cosh(a.x) / size, a.y == 0 ? a.y : sine * cosine / size); \
  } \
  INLINE C complex_sin_##C(C a) { \
    return complex_sinh_##C(a.yx).yx; \
  } \
  INLINE C complex_cos_##C(C a) { \
    return complex_cosh_##C((C)(-a.y, a.x)); \
  } \
  INLINE C complex_tan_##C(C a) { \
    return complex_tanh_##C(a.yx).yx; \
  } \
  INLINE C complex_log2_##C(C a) { \
    return complex_log_##C(a) / log((R)2); \
  } \
  INLINE C complex_log10_##C(C a) { \
    return complex_log_##C(a) / log((R)10); \
  } \
  INLINE C complex_log1p_##C(C a) { \
    if (!(fabs(a.x) < 0.5f && fabs(a.y) < 0.5f)) return complex_log_##C((C)(1 + a.x, a.y)); \
    return (C)(log1p(a.x * (2 + a.x) + a.y * a.y) / 2, atan2(a.y, 1 + a.x)); \
  } \
  INLINE C complex_expm1_##C(C a) { \
    const C whole = complex_exp_##C(a); \
    const R sine = sin(a.y / 2); \
    return (C)(fabs(a.x) < 1 ? expm1(a.x) * cos(a.y) - 2 * sine * sine : whole.x - 1, whole.y); \
  } \
  /* The inverse functions follow Kahan (1987), and so have C99's branch cuts. */ \
  INLINE bool complex_is_far_##C(C a) { \
    return fabs(a.x) > FAR_FROM_ONE || fabs(a.y) > FAR_FROM_ONE; \
  } \
  /* Returns the real parts of asin and acos, and the imaginary part of asin. */ \
  INLINE R##3 complex_arcs_##C(C a) { \
    if (complex_is_far_##C(a)) \
      return (R##3)(atan2(a.x, fabs(a.y)), atan2(fabs(a.y), a.x), \
                    copysign(complex_log_##C(a).x + log((R)2), a.y)); \
    const C p = complex_sqrt_##C((C)(1 - a.x, -a.y)), q = complex_sqrt_##C((C)(1 + a.x, a.y)); \
    return (R##3)(atan2(a.x, p.x * q.x - p.y * q.y), 2 * atan2(p.x, q.x), \
                  asinh(p.x * q.y - p.y * q.x)); \
  } \
  INLINE C complex_asin_##C(C a) { \
    return complex_arcs_##C(a).xz; \
  } \
  INLINE C complex_acos_##C(C a) { \
    return complex_arcs_##C(a).yz * (C)(1, -1); \
  } \
  INLINE C complex_asinh_##C(C a) { \
    return complex_arcs_##C(a.yx).zx; \
  } \
  INLINE C complex_acosh_##C(C a) { \
    const R##3 arcs = complex_arcs_##C(a); \
    return (C)(fabs(arcs.z), copysign(arcs.y, a.y)); \
  } \
  INLINE C complex_atanh_##C(C a) { \
    const R x = fabs(a.x), y = a.y, size = hypot(x / 2, y / 2), rest = 1 - x; \
    const bool is_far = complex_is_far_##C(a); \
    const R real = is_far      ? (isinf(size) ? 0 : x / 4 / size / size) \
                   : rest == 0 ? (log(hypot(y, 2)) - log(fabs(y))) / 2 \
                               : log1p(4 * x / (rest * rest + y * y)) / 4; \
    const R angle = \
        is_far ? atan2(y == y ? copysign((R)0, y) : y, -1) : atan2(2 * y, rest * (1 + x) - y * y); \
    return (C)(copysign(real, a.x), angle / 2); \
  } \
  INLINE C complex_atan_##C(C a) { \
    return complex_atanh_##C(a.yx).yx; \
  }
