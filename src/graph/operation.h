/* The elementwise operations and their typing rules. Their OpenCL C is in
   lua/lunacl/codegen/operations.lua. */
#ifndef LUNACL_OPERATION_H
#define LUNACL_OPERATION_H

/* An elementwise operation has at most three operands, and a call the rest. */
enum { MAX_OPERANDS = 6 };

/* How the operands' types give the type that an operation works in, and its result's. */
typedef enum {
  RULE_ANY,      /* It works in the promoted type of its operands. */
  RULE_NO_BOOL,  /* As RULE_ANY, but bool is refused. */
  RULE_NUMBER,   /* As RULE_ANY, but bool becomes int8. */
  RULE_BITS,     /* As RULE_ANY, but floats are refused. */
  RULE_SHIFT,    /* Bool becomes int8, and floats are refused. */
  RULE_FLOAT,    /* Integers and bool become float32. */
  RULE_PAIR,     /* It takes two floats of 32 bits or more, and gives a complex number. */
  RULE_SCALE,    /* It takes a float and an integer, as ldexp does. */
  RULE_EXPONENT, /* It takes a float and gives an int32. */
  RULE_PART,     /* A complex operand gives a real result. */
  RULE_COMPARE,  /* It works in the promoted type and gives a bool. */
  RULE_LOGICAL,  /* The operands and the result are bool. */
  RULE_SELECT    /* It takes a bool, and then two operands that are promoted. */
} Rule;

typedef enum {
  CHEAP = 0,
  COSTLY = 1 << 0,     /* The scheduler would rather store its result than compute it twice. */
  ON_COMPLEX = 1 << 1, /* It also takes complex numbers. */
  INTERNAL = 1 << 2    /* Users cannot call it. */
} OperationFlag;

/* A row has the name, the number of operands, the rule without its RULE_ prefix, and the flags. */
/* clang-format off */
#define OPERATIONS(X) \
  /* Arithmetic. */ \
  X(add, 2, ANY, CHEAP | ON_COMPLEX) X(mul, 2, ANY, CHEAP | ON_COMPLEX) X(minimum, 2, ANY, CHEAP) \
  X(maximum, 2, ANY, CHEAP) X(abs, 1, PART, CHEAP | ON_COMPLEX) \
  X(real, 1, PART, CHEAP | ON_COMPLEX) X(imag, 1, PART, CHEAP | ON_COMPLEX) \
  X(conj, 1, ANY, CHEAP | ON_COMPLEX) X(floor, 1, ANY, CHEAP) X(ceil, 1, ANY, CHEAP) \
  X(trunc, 1, ANY, CHEAP) X(round, 1, ANY, CHEAP) X(rint, 1, ANY, CHEAP) \
  X(sub, 2, NO_BOOL, CHEAP | ON_COMPLEX) X(neg, 1, NO_BOOL, CHEAP | ON_COMPLEX) \
  X(sign, 1, NO_BOOL, CHEAP) X(idiv, 2, NUMBER, COSTLY) X(mod, 2, NUMBER, COSTLY) \
  X(pow, 2, NUMBER, COSTLY | ON_COMPLEX) X(fmod, 2, NUMBER, COSTLY) \
  X(fmin, 2, NUMBER, CHEAP) X(fmax, 2, NUMBER, CHEAP) X(div, 2, FLOAT, CHEAP | ON_COMPLEX) \
  X(complex, 2, PAIR, CHEAP) \
  /* Bits. */ \
  X(band, 2, BITS, CHEAP) X(bor, 2, BITS, CHEAP) X(bxor, 2, BITS, CHEAP) X(bnot, 1, BITS, CHEAP) \
  X(shl, 2, SHIFT, CHEAP) X(shr, 2, SHIFT, CHEAP) X(popcount, 1, SHIFT, CHEAP) \
  X(clz, 1, SHIFT, CHEAP) \
  /* Comparisons and logic. */ \
  X(eq, 2, COMPARE, CHEAP | ON_COMPLEX) X(ne, 2, COMPARE, CHEAP | ON_COMPLEX) \
  X(lt, 2, COMPARE, CHEAP) X(le, 2, COMPARE, CHEAP) X(gt, 2, COMPARE, CHEAP) \
  X(ge, 2, COMPARE, CHEAP) X(isnan, 1, COMPARE, CHEAP | ON_COMPLEX) \
  X(isinf, 1, COMPARE, CHEAP | ON_COMPLEX) X(isfinite, 1, COMPARE, CHEAP | ON_COMPLEX) \
  X(signbit, 1, COMPARE, CHEAP) X(logical_and, 2, LOGICAL, CHEAP) \
  X(logical_or, 2, LOGICAL, CHEAP) X(logical_xor, 2, LOGICAL, CHEAP) \
  X(logical_not, 1, LOGICAL, CHEAP) X(where, 3, SELECT, CHEAP | ON_COMPLEX) \
  /* OpenCL C's functions of floats. */ \
  X(fabs, 1, FLOAT, CHEAP) X(degrees, 1, FLOAT, CHEAP) X(radians, 1, FLOAT, CHEAP) \
  X(copysign, 2, FLOAT, CHEAP) X(fdim, 2, FLOAT, CHEAP) X(maxmag, 2, FLOAT, CHEAP) \
  X(minmag, 2, FLOAT, CHEAP) X(step, 2, FLOAT, CHEAP) X(fma, 3, FLOAT, CHEAP) \
  X(mad, 3, FLOAT, CHEAP) X(mix, 3, FLOAT, CHEAP) X(smoothstep, 3, FLOAT, CHEAP) \
  X(acos, 1, FLOAT, COSTLY | ON_COMPLEX) X(acosh, 1, FLOAT, COSTLY | ON_COMPLEX) \
  X(acospi, 1, FLOAT, COSTLY) X(asin, 1, FLOAT, COSTLY | ON_COMPLEX) \
  X(asinh, 1, FLOAT, COSTLY | ON_COMPLEX) X(asinpi, 1, FLOAT, COSTLY) \
  X(atan, 1, FLOAT, COSTLY | ON_COMPLEX) X(atanh, 1, FLOAT, COSTLY | ON_COMPLEX) \
  X(atanpi, 1, FLOAT, COSTLY) X(cbrt, 1, FLOAT, COSTLY) X(cos, 1, FLOAT, COSTLY | ON_COMPLEX) \
  X(cosh, 1, FLOAT, COSTLY | ON_COMPLEX) X(cospi, 1, FLOAT, COSTLY) X(erf, 1, FLOAT, COSTLY) \
  X(erfc, 1, FLOAT, COSTLY) X(exp, 1, FLOAT, COSTLY | ON_COMPLEX) X(exp2, 1, FLOAT, COSTLY) \
  X(exp10, 1, FLOAT, COSTLY) X(expm1, 1, FLOAT, COSTLY | ON_COMPLEX) X(lgamma, 1, FLOAT, COSTLY) \
  X(log, 1, FLOAT, COSTLY | ON_COMPLEX) X(log2, 1, FLOAT, COSTLY | ON_COMPLEX) \
  X(log10, 1, FLOAT, COSTLY | ON_COMPLEX) X(log1p, 1, FLOAT, COSTLY | ON_COMPLEX) \
  X(logb, 1, FLOAT, COSTLY) X(rsqrt, 1, FLOAT, COSTLY) X(sin, 1, FLOAT, COSTLY | ON_COMPLEX) \
  X(sinh, 1, FLOAT, COSTLY | ON_COMPLEX) X(sinpi, 1, FLOAT, COSTLY) \
  X(sqrt, 1, FLOAT, COSTLY | ON_COMPLEX) X(tan, 1, FLOAT, COSTLY | ON_COMPLEX) \
  X(tanh, 1, FLOAT, COSTLY | ON_COMPLEX) X(tanpi, 1, FLOAT, COSTLY) X(tgamma, 1, FLOAT, COSTLY) \
  X(atan2, 2, FLOAT, COSTLY) X(atan2pi, 2, FLOAT, COSTLY) X(hypot, 2, FLOAT, COSTLY) \
  X(nextafter, 2, FLOAT, COSTLY) X(powr, 2, FLOAT, COSTLY) X(remainder, 2, FLOAT, COSTLY) \
  X(ldexp, 2, SCALE, COSTLY) X(pown, 2, SCALE, COSTLY) X(rootn, 2, SCALE, COSTLY) \
  X(ilogb, 1, EXPONENT, CHEAP) \
  /* OpenCL C's faster and less exact functions. */ \
  X(native_cos, 1, FLOAT, COSTLY) X(half_cos, 1, FLOAT, COSTLY) X(native_sin, 1, FLOAT, COSTLY) \
  X(half_sin, 1, FLOAT, COSTLY) X(native_tan, 1, FLOAT, COSTLY) X(half_tan, 1, FLOAT, COSTLY) \
  X(native_exp, 1, FLOAT, COSTLY) X(half_exp, 1, FLOAT, COSTLY) X(native_exp2, 1, FLOAT, COSTLY) \
  X(half_exp2, 1, FLOAT, COSTLY) X(native_exp10, 1, FLOAT, COSTLY) \
  X(half_exp10, 1, FLOAT, COSTLY) X(native_log, 1, FLOAT, COSTLY) X(half_log, 1, FLOAT, COSTLY) \
  X(native_log2, 1, FLOAT, COSTLY) X(half_log2, 1, FLOAT, COSTLY) \
  X(native_log10, 1, FLOAT, COSTLY) X(half_log10, 1, FLOAT, COSTLY) \
  X(native_recip, 1, FLOAT, COSTLY) X(half_recip, 1, FLOAT, COSTLY) \
  X(native_rsqrt, 1, FLOAT, COSTLY) X(half_rsqrt, 1, FLOAT, COSTLY) \
  X(native_sqrt, 1, FLOAT, COSTLY) X(half_sqrt, 1, FLOAT, COSTLY) \
  X(native_divide, 2, FLOAT, COSTLY) X(half_divide, 2, FLOAT, COSTLY) \
  X(native_powr, 2, FLOAT, COSTLY) X(half_powr, 2, FLOAT, COSTLY) \
  /* The core makes these itself. merge gives a where it differs from b, and c elsewhere. */ \
  X(cast, 1, ANY, CHEAP | INTERNAL) X(merge, 3, ANY, CHEAP | INTERNAL) \
  X(bitcast, 1, ANY, CHEAP | INTERNAL) \
  /* A power whose exponent is the node's `definition` halves. */ \
  X(small_power, 1, NUMBER, CHEAP | INTERNAL) \
  /* Random draws take a position, a counter and a key; see kernels/random/philox.cl. */ \
  X(random_bits, 3, ANY, COSTLY | INTERNAL) X(random_uniform, 3, ANY, COSTLY | INTERNAL) \
  X(random_normal, 3, ANY, COSTLY | INTERNAL) X(random_up_to, 3, ANY, COSTLY | INTERNAL) \
  X(random_poisson, 3, ANY, COSTLY | INTERNAL)
/* clang-format on */

#define OPERATION_ID(name, ...) OP_##name,
typedef enum { OPERATIONS(OPERATION_ID) OPERATION_COUNT } OperationId;
#undef OPERATION_ID

typedef struct {
  const char *name;
  OperationId id;
  int arity;
  Rule rule;
  unsigned flags;
} Operation;

extern const Operation operations[OPERATION_COUNT];

#endif
