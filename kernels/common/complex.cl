/* Complex arithmetic. C is the vector that holds a number, and R its real type. */

#define COMPLEX_FUNCTIONS(C, R) \
  INLINE C complex_mul_##C(C a, C b) { \
    return (C)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); \
  } \
  /* Smith's method, which does not square the divisor. */ \
  INLINE C complex_div_##C(C a, C b) { \
    if (b.y == 0) return a / b.x; \
    if (fabs(b.x) >= fabs(b.y)) { \
      const R ratio = b.y / b.x; \
      return (C)(a.x + a.y * ratio, a.y - a.x * ratio) / (b.x + b.y * ratio); \
    } \
    const R ratio = b.x / b.y; \
    return (C)(a.x * ratio + a.y, a.y * ratio - a.x) / (b.x * ratio + b.y); \
  } \
  INLINE C complex_sqrt_##C(C a) { \
    if (isinf(a.y)) return (C)(INFINITY, a.y); \
    const R larger = sqrt(fabs(a.x) / 2 + hypot(a.x, a.y) / 2); \
    const R smaller = larger == 0 ? 0 : fabs(a.y) / (2 * larger); \
    return a.x >= 0 ? (C)(larger, copysign(smaller, a.y)) : (C)(smaller, copysign(larger, a.y)); \
  } \
  INLINE C complex_exp_##C(C a) { \
    return a.y == 0 ? (C)(exp(a.x), a.y) : exp(a.x) * (C)(cos(a.y), sin(a.y)); \
  } \
  INLINE C complex_log_##C(C a) { \
    return (C)(log(hypot(a.x, a.y)), atan2(a.y, a.x)); \
  } \
  /* Small whole powers are multiplied out, so that they are exact where they can be. */ \
  INLINE C complex_pow_##C(C a, C b) { \
    if (b.y == 0 && fabs(b.x) <= 100 && b.x == floor(b.x)) { \
      C result = (C)(1, 0); \
      for (int rest = fabs(b.x); rest; rest >>= 1, a = complex_mul_##C(a, a)) \
        if (rest & 1) result = complex_mul_##C(result, a); \
      return b.x < 0 ? complex_div_##C((C)(1, 0), result) : result; \
    } \
    if (a.x == 0 && a.y == 0) return (C)(b.x > 0 ? 0 : NAN); \
    return complex_exp_##C(complex_mul_##C(b, complex_log_##C(a))); \
  } \
  INLINE C complex_sinh_##C(C a) { \
    return (C)(sinh(a.x) * cos(a.y), cosh(a.x) * sin(a.y)); \
  } \
  INLINE C complex_cosh_##C(C a) { \
    return (C)(cosh(a.x) * cos(a.y), sinh(a.x) * sin(a.y)); \
  } \
  INLINE C complex_tanh_##C(C a) { \
    if (fabs(a.x) > 20) return (C)(sign(a.x), 2 * sin(2 * a.y) * exp(-2 * fabs(a.x))); \
    return complex_div_##C(complex_sinh_##C(a), complex_cosh_##C(a)); \
  } \
  INLINE C complex_sin_##C(C a) { \
    return complex_sinh_##C(a.yx).yx; \
  } \
  INLINE C complex_cos_##C(C a) { \
    return complex_cosh_##C((C)(-a.y, a.x)); \
  } \
  INLINE C complex_tan_##C(C a) { \
    return complex_tanh_##C(a.yx).yx; \
  }
