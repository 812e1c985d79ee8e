/* Random draws from Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). Each is a function of an
   element's place, the draw's first counter and the key, so it needs no state and no memory. */

#include "common/math.cl"

typedef struct {
  uint a, b, c, d;
} Words;

INLINE Words philox(ulong counter, uint attempt, ulong key) {
  Words w = {counter, counter >> 32, attempt, 0};
  uint low_key = key, high_key = key >> 32;
  FOR_UNROLLED (int turn = 0; turn < 10; turn++) {
    const ulong first = (ulong)w.a * 0xd2511f53U, second = (ulong)w.c * 0xcd9e8d57U;
    const Words next = {(uint)(second >> 32) ^ w.b ^ low_key, second,
                        (uint)(first >> 32) ^ w.d ^ high_key, first};
    w = next;
    low_key += 0x9e3779b9U;
    high_key += 0xbb67ae85U;
  }
  return w;
}

INLINE ulong half_block(Words w, bool is_second) {
  return (ulong)(is_second ? w.d : w.b) << 32 | (is_second ? w.c : w.a);
}

INLINE uint random_bits_uint(ulong place, ulong counter, ulong key) {
  const Words w = philox(counter + place / 4, 0, key);
  return place & 2 ? (place & 1 ? w.d : w.c) : (place & 1 ? w.b : w.a);
}

INLINE ulong random_bits_ulong(ulong place, ulong counter, ulong key) {
  return half_block(philox(counter + place / 2, 0, key), place & 1);
}

/* From 0 to below 1. */
INLINE float unit_float(uint word) {
  return (int)(word >> 8) * 0x1p-24f;
}

/* Box and Muller's transform. The logarithm's argument is never 0. */
INLINE float normal_float(ulong words) {
  return sqrt(-2 * log_float(((uint)words + 0.5f) * 0x1p-32f)) *
         cos_of_turns(unit_float(words >> 32));
}

INLINE float random_uniform_float(ulong place, ulong counter, ulong key) {
  return unit_float(random_bits_uint(place, counter, key));
}

INLINE float random_normal_float(ulong place, ulong counter, ulong key) {
  return normal_float(random_bits_ulong(place, counter, key));
}

#ifdef cl_khr_fp64
INLINE double unit_double(ulong words) {
  return (long)(words >> 11) * 0x1p-53;
}

INLINE double random_uniform_double(ulong place, ulong counter, ulong key) {
  return unit_double(random_bits_ulong(place, counter, key));
}

INLINE double random_normal_double(ulong place, ulong counter, ulong key) {
  const Words w = philox(counter + place, 0, key);
  return sqrt(-2 * log(1 - unit_double(half_block(w, false)))) *
         cospi(2 * unit_double(half_block(w, true)));
}
#endif

/* From 0 to `most`, with no bias (Lemire, 2019). Each element has a counter of its own. */
INLINE ulong random_up_to_ulong(ulong counter, ulong most, ulong key) {
  const ulong count = most + 1;
  for (uint attempt = 0;; attempt++) {
    const ulong words = half_block(philox(counter, attempt, key), false), low = words * count;
    if (count == 0) return words;
    if (low >= count || low >= -count % count) return mul_hi(words, count);
  }
}
