#include "graph/operation.h"

#include <string.h>

#define CHEAP(name, arity, rule) \
  { #name, arity, RULE_##rule, false }
#define COSTLY(name, arity, rule) \
  { #name, arity, RULE_##rule, true }
#define INEXACT(name, arity) COSTLY(native_##name, arity, FLOAT), COSTLY(half_##name, arity, FLOAT)

const Operation operation_cast = CHEAP(cast, 1, ANY);
const Operation operation_merge = CHEAP(merge, 3, ANY);
const Operation operation_square = CHEAP(square, 1, COUNTING);

/* clang-format off */
const Operation operations[] = {
    CHEAP(add, 2, ANY), CHEAP(mul, 2, ANY), CHEAP(minimum, 2, ANY), CHEAP(maximum, 2, ANY),
    CHEAP(abs, 1, PART), CHEAP(real, 1, PART), CHEAP(imag, 1, PART), CHEAP(conj, 1, ANY),
    CHEAP(floor, 1, ANY), CHEAP(ceil, 1, ANY), CHEAP(trunc, 1, ANY),
    CHEAP(round, 1, ANY), CHEAP(rint, 1, ANY),
    CHEAP(sub, 2, NUMERIC),
    CHEAP(neg, 1, NUMERIC), CHEAP(sign, 1, NUMERIC),
    COSTLY(idiv, 2, COUNTING), COSTLY(mod, 2, COUNTING), COSTLY(pow, 2, COUNTING),
    COSTLY(fmod, 2, COUNTING),
    CHEAP(fmin, 2, COUNTING), CHEAP(fmax, 2, COUNTING),
    CHEAP(band, 2, BITS), CHEAP(bor, 2, BITS), CHEAP(bxor, 2, BITS),
    CHEAP(bnot, 1, BITS),
    CHEAP(shl, 2, SHIFT), CHEAP(shr, 2, SHIFT),
    CHEAP(popcount, 1, SHIFT), CHEAP(clz, 1, SHIFT),
    CHEAP(eq, 2, COMPARE), CHEAP(ne, 2, COMPARE), CHEAP(lt, 2, COMPARE), CHEAP(le, 2, COMPARE),
    CHEAP(gt, 2, COMPARE), CHEAP(ge, 2, COMPARE),
    CHEAP(isnan, 1, COMPARE), CHEAP(isinf, 1, COMPARE), CHEAP(isfinite, 1, COMPARE),
    CHEAP(signbit, 1, COMPARE),
    CHEAP(logical_and, 2, LOGICAL), CHEAP(logical_or, 2, LOGICAL), CHEAP(logical_xor, 2, LOGICAL),
    CHEAP(logical_not, 1, LOGICAL),
    CHEAP(where, 3, SELECT),
    CHEAP(fabs, 1, FLOAT), CHEAP(degrees, 1, FLOAT), CHEAP(radians, 1, FLOAT),
    CHEAP(div, 2, FLOAT), CHEAP(copysign, 2, FLOAT), CHEAP(fdim, 2, FLOAT), CHEAP(maxmag, 2, FLOAT),
    CHEAP(minmag, 2, FLOAT), CHEAP(step, 2, FLOAT),
    CHEAP(fma, 3, FLOAT), CHEAP(mad, 3, FLOAT), CHEAP(mix, 3, FLOAT), CHEAP(smoothstep, 3, FLOAT),
    COSTLY(acos, 1, FLOAT), COSTLY(acosh, 1, FLOAT), COSTLY(acospi, 1, FLOAT),
    COSTLY(asin, 1, FLOAT), COSTLY(asinh, 1, FLOAT), COSTLY(asinpi, 1, FLOAT),
    COSTLY(atan, 1, FLOAT), COSTLY(atanh, 1, FLOAT), COSTLY(atanpi, 1, FLOAT),
    COSTLY(cbrt, 1, FLOAT), COSTLY(cos, 1, FLOAT), COSTLY(cosh, 1, FLOAT), COSTLY(cospi, 1, FLOAT),
    COSTLY(erf, 1, FLOAT), COSTLY(erfc, 1, FLOAT), COSTLY(exp, 1, FLOAT), COSTLY(exp2, 1, FLOAT),
    COSTLY(exp10, 1, FLOAT), COSTLY(expm1, 1, FLOAT), COSTLY(lgamma, 1, FLOAT),
    COSTLY(log, 1, FLOAT), COSTLY(log2, 1, FLOAT), COSTLY(log10, 1, FLOAT), COSTLY(log1p, 1, FLOAT),
    COSTLY(logb, 1, FLOAT), COSTLY(rsqrt, 1, FLOAT), COSTLY(sin, 1, FLOAT), COSTLY(sinh, 1, FLOAT),
    COSTLY(sinpi, 1, FLOAT), COSTLY(sqrt, 1, FLOAT), COSTLY(tan, 1, FLOAT), COSTLY(tanh, 1, FLOAT),
    COSTLY(tanpi, 1, FLOAT), COSTLY(tgamma, 1, FLOAT),
    COSTLY(atan2, 2, FLOAT), COSTLY(atan2pi, 2, FLOAT), COSTLY(hypot, 2, FLOAT),
    COSTLY(nextafter, 2, FLOAT), COSTLY(powr, 2, FLOAT), COSTLY(remainder, 2, FLOAT),
    COSTLY(ldexp, 2, SCALE), COSTLY(pown, 2, SCALE), COSTLY(rootn, 2, SCALE),
    INEXACT(cos, 1), INEXACT(sin, 1), INEXACT(tan, 1), INEXACT(exp, 1), INEXACT(exp2, 1),
    INEXACT(exp10, 1), INEXACT(log, 1), INEXACT(log2, 1), INEXACT(log10, 1), INEXACT(recip, 1),
    INEXACT(rsqrt, 1), INEXACT(sqrt, 1), INEXACT(divide, 2), INEXACT(powr, 2),
    CHEAP(ilogb, 1, EXPONENT),
    {NULL, 0, RULE_ANY, false}};
/* clang-format on */

static const Operation *find(const Operation *operation, const char *name) {
  while (operation->name && strcmp(operation->name, name) != 0) operation++;
  return operation->name ? operation : NULL;
}

const Operation *operation_named(const char *name) {
  return find(operations, name);
}

const Operation *operation_drawing(const char *name) {
  static const Operation draws[] = {COSTLY(random_bits, 3, ANY),
                                    COSTLY(random_uniform, 3, ANY),
                                    COSTLY(random_normal, 3, ANY),
                                    COSTLY(random_up_to, 3, ANY),
                                    {NULL, 0, RULE_ANY, false}};
  return find(draws, name);
}

bool operation_takes_complex(const Operation *operation) {
  static const char *const names[] = {"add",      "sub",   "mul",  "div", "neg", "pow",   "abs",
                                      "real",     "imag",  "conj", "eq",  "ne",  "isnan", "isinf",
                                      "isfinite", "where", "sqrt", "exp", "log", "sin",   "cos",
                                      "tan",      "sinh",  "cosh", "tanh"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    if (strcmp(names[i], operation->name) == 0) return true;
  return false;
}
