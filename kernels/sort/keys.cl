/* What the sort kernels share. Keys move with their own bits; order_of gives the unsigned number
   by which they sort. There are `rows` sequences of `length` keys, in `chunks` of `chunk`.

   Expects Key (unsigned), Payload, Count, HAS_PAYLOAD, key_of(in), payload_of(in), and for floats
   INFINITY_BITS. */

#define KEY_BITS (8 * (int)sizeof(Key))
#define SIGN_BIT ((Key)((Key)1 << (KEY_BITS - 1)))
#define ALL_BITS ((Key) ~(Key)0)

#define SORT_PARAMETERS \
  PLAN_PARAMETERS, long length, long chunk, long chunks, long flip, global Key *restrict keys, \
      global Payload *restrict payloads

/* `flip` has the sign bit for signed integers, and all bits inverted for a descending order.
   NaNs come last in both orders, and the two zeros are equal. */
INLINE Key order_of(Key key, Key flip) {
#ifdef INFINITY_BITS
  const Key magnitude = key & ~SIGN_BIT;
  const Key rising = key & SIGN_BIT ? SIGN_BIT - magnitude : key | SIGN_BIT;
  return magnitude > INFINITY_BITS ? ALL_BITS : rising ^ flip;
#else
  return key ^ flip;
#endif
}

/* A key that no other sorts after. */
INLINE Key last_key(Key flip) {
#ifdef INFINITY_BITS
  return ALL_BITS;
#else
  return ~flip;
#endif
}

/* This group's keys, as places in the whole array. */
typedef struct {
  Index row, number, first, end;
} Chunk;

INLINE Chunk chunk_of_group(Index length, Index chunk, Index chunks) {
  const Index row = (Index)get_group_id(0) / chunks, number = (Index)get_group_id(0) % chunks;
  const Index first = row * length + number * chunk;
  const Chunk part = {row, number, first, first + LESSER(chunk, length - number * chunk)};
  return part;
}
