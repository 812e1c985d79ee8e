/* The bits of Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). Expects common/prelude.cl. */

#define PHILOX_ROUNDS 10
#define PHILOX_FIRST_FACTOR 0xd2511f53U
#define PHILOX_SECOND_FACTOR 0xcd9e8d57U
#define PHILOX_LOW_STEP 0x9e3779b9U
#define PHILOX_HIGH_STEP 0xbb67ae85U

/* NVIDIA's compiler makes faster code of mul_hi, and a CPU's of a long product. */
#define HIGH_WORD(a, b) (PTX ? mul_hi(a, b) : (uint)((ulong)(a) * (b) >> 32))

/* The 128 random bits that one counter gives. */
typedef struct {
  uint a, b, c, d;
} PhiloxBlock;

INLINE PhiloxBlock philox(ulong counter, uint attempt, ulong key) {
  PhiloxBlock w = {counter, counter >> 32, attempt, 0};
  uint low_key = key, high_key = key >> 32;
  FOR_UNROLLED (int turn = 0; turn < PHILOX_ROUNDS; turn++) {
    const PhiloxBlock next = {
        HIGH_WORD(w.c, PHILOX_SECOND_FACTOR) ^ w.b ^ low_key, w.c * PHILOX_SECOND_FACTOR,
        HIGH_WORD(w.a, PHILOX_FIRST_FACTOR) ^ w.d ^ high_key, w.a * PHILOX_FIRST_FACTOR};
    w = next;
    low_key += PHILOX_LOW_STEP;
    high_key += PHILOX_HIGH_STEP;
  }
  return w;
}

INLINE ulong half_block(PhiloxBlock w, bool is_second) {
  return (ulong)(is_second ? w.d : w.b) << 32 | (is_second ? w.c : w.a);
}

INLINE uint random_bits_uint(ulong index, ulong counter, ulong key) {
  const PhiloxBlock w = philox(counter + index / 4, 0, key);
  return index & 2 ? (index & 1 ? w.d : w.c) : (index & 1 ? w.b : w.a);
}

INLINE ulong random_bits_ulong(ulong index, ulong counter, ulong key) {
  return half_block(philox(counter + index / 2, 0, key), index & 1);
}
