/* What the sort kernels share. A sort has `rows` independent rows of `length` keys, and each row is
   cut into `chunks` chunks of `chunk_size` keys. A kernel reads its input through the loader, and
   writes to `keys` and `payloads`. Keys are moved as raw bits, and are never changed.

   Expects these definitions:
   - Key and Payload, unsigned types as wide as a key and as the value that moves with it.
   - Count, an unsigned type that can count all the keys.
   - key_of(in) and payload_of(in), which return the bits of an element's key and payload.
   - HAS_PAYLOAD, which says whether there is a payload.
   - INFINITY_BITS, the bits of infinity, only if the keys are floats. */

#include "common/chunks.cl"

#define KEY_BITS (8 * (int)sizeof(Key))
#define SIGN_BIT ((Key)((Key)1 << (KEY_BITS - 1)))
#define ALL_ONES ((Key) ~(Key)0)

#define SORT_PARAMETERS \
  PLAN_PARAMETERS, long length, long chunk_size, long chunks, long flip, \
      global Key *restrict keys, global Payload *restrict payloads

/* Returns a key's order: the unsigned number by which it sorts. `flip` has the sign bit set for
   signed integers, and is then inverted for a descending sort. NaNs come last in both directions,
   and the two zeros are equal. */
INLINE Key order_of(Key key, Key flip) {
#ifdef INFINITY_BITS
  const Key magnitude = key & ~SIGN_BIT;
  const Key rising = key & SIGN_BIT ? SIGN_BIT - magnitude : key | SIGN_BIT;
  return magnitude > INFINITY_BITS ? ALL_ONES : rising ^ flip;
#else
  return key ^ flip;
#endif
}

/* Returns a key that no other key sorts after. */
INLINE Key greatest_key(Key flip) {
#ifdef INFINITY_BITS
  return ALL_ONES;
#else
  return ~flip;
#endif
}
