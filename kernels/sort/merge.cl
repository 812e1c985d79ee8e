/* One pass of a merge sort, for devices that cut long loops short. Sorted runs of `width` keys are
   merged in pairs: each key finds its place by a search of the other run. */

#include "sort/keys.cl"

KERNEL lunacl_merge(SORT_PARAMETERS, long width) {
  const Args args = ARGS;
  const Chunk part = chunk_of_group(length, chunk, chunks);
  const Index row = part.row * length;
  for (Index place = part.first; place < part.end; place++) {
    const Inputs in = load(&args, seek(&args, place), 0);
    const Key order = order_of(key_of(in), flip);
    const Index own = (place - row) & -width, other = LESSER(own ^ width, length);
    Index low = other, high = LESSER(other + width, length);
    while (low < high) {
      const Index middle = low + (high - low) / 2;
      const Key rival = order_of(key_of(load(&args, seek(&args, row + middle), 0)), flip);
      const bool is_before = other < own ? rival <= order : rival < order;
      low = is_before ? middle + 1 : low;
      high = is_before ? high : middle;
    }
    const Index to = place - (own & width) + (low - other);
    keys[to] = key_of(in);
    if (HAS_PAYLOAD) payloads[to] = payload_of(in);
  }
}
