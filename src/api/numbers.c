#include "api/numbers.h"

#include <lauxlib.h>
#include <math.h>

/* clang-format off */
#define UNARY(X) \
  X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atanh) X(cbrt) X(ceil) X(cos) X(cosh) X(erf) X(erfc) \
  X(exp) X(exp2) X(expm1) X(fabs) X(floor) X(lgamma) X(log) X(log10) X(log1p) X(log2) X(logb) \
  X(rint) X(sin) X(sinh) X(sqrt) X(tan) X(tanh) X(tgamma) X(trunc)
#define BINARY(X) \
  X(atan2) X(copysign) X(fdim) X(fmax) X(fmin) X(fmod) X(hypot) X(nextafter) X(pow) X(remainder)
/* clang-format on */

#define OPERAND(place) luaL_checknumber(L, place)
#define DEFINE(name, ...) \
  static int call_##name(lua_State *L) { \
    lua_pushnumber(L, name(__VA_ARGS__)); \
    return 1; \
  }
#define DEFINE_UNARY(name) DEFINE(name, OPERAND(1))
#define DEFINE_BINARY(name) DEFINE(name, OPERAND(1), OPERAND(2))
UNARY(DEFINE_UNARY)
BINARY(DEFINE_BINARY)
DEFINE(fma, OPERAND(1), OPERAND(2), OPERAND(3))
DEFINE(ldexp, OPERAND(1), (int)fmax(fmin(OPERAND(2), 4096), -4096))

#define ENTRY(name) {#name, call_##name},

void numbers_open(lua_State *L) {
  static const luaL_Reg functions[] = {UNARY(ENTRY) BINARY(ENTRY) ENTRY(fma)
                                           ENTRY(ldexp){NULL, NULL}};
  luaL_newlib(L, functions);
  lua_setfield(L, -2, "libm");
}
