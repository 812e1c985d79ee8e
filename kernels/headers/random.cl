/* This is <lunacl/random.h>. Each function gives element `index`, from 0, of the first draw of
   cl.random.new(seed). program/headers.lua puts lunacl_ before each name. */

#ifndef HAS_RANDOM_H
#define HAS_RANDOM_H

#define PTX 0
#define FOR_UNROLLED for
#define CAST_(T, x) ((T)(x))

#include "random/blocks.cl"
#include "random/distributions.cl"

INLINE uint4 random_block(ulong counter, ulong seed) {
  const PhiloxBlock w = philox(counter, 0, seed);
  return (uint4)(w.a, w.b, w.c, w.d);
}

INLINE uint random_bits(ulong index, ulong seed) {
  return random_bits_uint(index, 0, seed);
}

INLINE float random_uniform(ulong index, ulong seed) {
  return unit_float(random_bits(index, seed));
}

INLINE float random_normal(ulong index, ulong seed) {
  return normal_float(random_bits_ulong(index, 0, seed));
}

#endif
