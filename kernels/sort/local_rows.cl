/* Sorts short rows on a GPU. A work-group takes a tile of whole rows into local memory, each padded
   to a power of two. It sorts their orders together with their places, which keeps ties stable.
   Expects what sort/keys.cl does, and ROW_ITEMS, the items for each work-item. */

#include "sort/keys.cl"

#define TILE (GROUP * ROW_ITEMS)

#if KEY_BYTES < 8
typedef ulong Item;
#define ITEM_OF(order, place) ((ulong)(order) << 32 | (place))
#define PLACE_OF(item) ((uint)(item))
#define IS_BEFORE(a, b) ((a) < (b))
#else
typedef ulong2 Item;
#define ITEM_OF(order, place) ((ulong2)((order), (place)))
#define PLACE_OF(item) ((uint)(item).y)
#define IS_BEFORE(a, b) (((a).x < (b).x) | (((a).x == (b).x) & ((a).y < (b).y)))
#endif

INLINE void order_pair(Item *a, Item *b) {
  const Item first = *a, second = *b;
  const bool swaps = IS_BEFORE(second, first);
  *a = swaps ? second : first;
  *b = swaps ? first : second;
}

#define SPACE local
/* The gaps spread the steps of a small stride over the banks of local memory. */
#define PLACE(i) ((i) + (i) / 16)
#include "sort/network.cl"

/* A row is padded to 2^padded_bits items. */
KERNEL lunacl_sort_rows(SORT_PARAMETERS, long rows, long padded_bits) {
  local Item items[PLACE(TILE)];
  const Args args = ARGS;
  const int bits = padded_bits, padded = 1 << bits;
  const Index first_row = (Index)get_group_id(0) * (TILE >> bits);
  FOR_UNROLLED (int k = 0; k < ROW_ITEMS; k++) {
    const int i = k * GROUP + get_local_id(0), place = i & (padded - 1);
    const Index row = LESSER(first_row + (i >> bits), (Index)rows - 1);
    const Cursor c = seek(&args, row * (Index)length + LESSER(place, (int)length - 1));
    const Key order = order_of(key_of(load(&args, c, 0)), flip);
    items[PLACE(i)] = ITEM_OF(place < length ? order : ALL_ONES, place);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_EACH_STEP (padded) {
    FOR_UNROLLED (int k = 0; k < ROW_ITEMS / 4; k++)
      order_quad(items, k * GROUP + get_local_id(0), stride, is_mirrored, merged == 4);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  FOR_UNROLLED (int k = 0; k < ROW_ITEMS; k++) {
    const int i = k * GROUP + get_local_id(0), place = i & (padded - 1);
    const Index row = first_row + (i >> bits);
    if ((place < length) & (row < rows)) {
      const Inputs in =
          load(&args, seek(&args, row * (Index)length + PLACE_OF(items[PLACE(i)])), 0);
      keys[row * length + place] = key_of(in);
      if (HAS_PAYLOAD) payloads[row * length + place] = payload_of(in);
    }
  }
}
