/* One pass of a stable merge sort. Sorted runs of `width` keys are merged in pairs: each key finds
   its position by a binary search of the other run. The loops are short and their bodies have no
   branches. See QUIRK_ENDS_LONG_LOOPS and QUIRK_MISCOMPILES_DIVERGENT_CODE.
   Expects what sort/keys.cl does. */

#include "sort/keys.cl"

KERNEL lunacl_merge(SORT_PARAMETERS, long width) {
  const Args args = ARGS;
  const Chunk chunk = chunk_of_group(length, chunk_size, chunks);
  const Index row = chunk.row * length;
  for (Index i = chunk.first; i < chunk.end; i++) {
    const Inputs in = load(&args, seek(&args, i), 0);
    const Key order = order_of(key_of(in), flip);
    const Index own = (i - row) & -width, other = LESSER(own ^ width, length);
    Index low = other, high = LESSER(other + width, length);
    while (low < high) {
      const Index middle = low + (high - low) / 2;
      const Key other_order = order_of(key_of(load(&args, seek(&args, row + middle), 0)), flip);
      const bool is_before = other < own ? other_order <= order : other_order < order;
      low = is_before ? middle + 1 : low;
      high = is_before ? high : middle;
    }
    const Index to = i - (own & width) + (low - other);
    keys[to] = key_of(in);
    if (HAS_PAYLOAD) payloads[to] = payload_of(in);
  }
}
