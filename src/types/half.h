/* IEEE 754 half precision on the host. */
#ifndef LUNACL_HALF_H
#define LUNACL_HALF_H

#include <math.h>
#include <stdint.h>

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00 };

/* Rounds to nearest, and to even on ties. */
static inline uint16_t half_of(double value) {
  int sign = signbit(value) ? HALF_SIGN : 0, exponent = 0;
  if (isnan(value)) return (uint16_t)(sign | HALF_NAN);
  if (fabs(value) >= 65520) return (uint16_t)(sign | HALF_INFINITY);
  (void)frexp(fmax(fabs(value), 0x1p-14), &exponent);
  /* The leading 1, or a carry out of the digits, adds to the exponent's field. */
  return (uint16_t)(sign |
                    ((exponent + 13) * 1024 + (int)nearbyint(ldexp(fabs(value), 11 - exponent))));
}

static inline double half_value(uint16_t bits) {
  int exponent = bits >> 10 & 31, digits = bits & 1023;
  double size = exponent == 0   ? ldexp(digits, -24)
                : exponent < 31 ? ldexp(1024 + digits, exponent - 25)
                : digits        ? NAN
                                : INFINITY;
  return bits & HALF_SIGN ? -size : size;
}

#endif
