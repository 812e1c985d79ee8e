/* Sorts many short rows on a CPU, with no payload. Sixteen rows lie side by side in the lanes of
   vectors, so one sorting network sorts them all with no branch and no shuffle.
   Expects what sort/in_cache.cl does, and NETWORK_BYTES, the room for the vectors. */

#include "common/vectors.cl"
#include "sort/in_cache.cl"

typedef KeyVector Item;

INLINE void order_pair(Item *a, Item *b) {
  const Item first = *a, second = *b;
  *a = first < second ? first : second;
  *b = first < second ? second : first;
}

#define SPACE private
#define PLACE(i) (i)
#include "sort/network.cl"

typedef union {
  Item items[NETWORK_BYTES / sizeof(Item)];
  Key lanes[NETWORK_BYTES / sizeof(Item)][16];
} Tile;

/* Turns keys into orders that can be turned back. Gives false if there is a NaN or a negative zero,
   as those tie with keys that have other bits, and a network is not stable. */
INLINE bool to_orders(Item *items, int length, Key flip) {
  Item odd = 0;
  for (int k = 0; k < length; k++) {
    Item key = items[k];
#ifdef INFINITY_BITS
    odd = ((key & (Key)~SIGN_BIT) > (Key)INFINITY_BITS) | (key == SIGN_BIT) ? (Item)1 : odd;
    key = key >= SIGN_BIT ? ~key : key | SIGN_BIT;
#endif
    items[k] = key ^ flip;
  }
  return !ANY_16(odd != (Key)0);
}

INLINE void to_keys(Item *items, int length, Key flip) {
  for (int k = 0; k < length; k++) {
    items[k] ^= flip;
#ifdef INFINITY_BITS
    items[k] = items[k] >= SIGN_BIT ? items[k] ^ SIGN_BIT : ~items[k];
#endif
  }
}

INLINE void load_row(const Args *args, Index first, int length, Tile *tile, int lane) {
  Cursor c = seek(args, first);
  for (int done = 0, run; done < length; done += run) {
    run = run_length(args, c, length - done);
#pragma unroll 8
    for (int k = 0; k < run; k++) tile->lanes[done + k][lane] = key_of(load(args, c, k));
    advance(args, &c, run);
  }
}

/* A work-item sorts `batch` rows. A row is padded to 2^padded_bits keys. */
KERNEL lunacl_sort_rows(SORT_PARAMETERS, global Key *restrict spare_keys, long rows, long batch,
                        long padded_bits) {
  const Args args = ARGS;
  const int padded = 1 << padded_bits;
  const Records spare = records_at(spare_keys, payloads, get_group_id(0) * length);
  const Index end = LESSER((Index)(get_group_id(0) + 1) * batch, rows);
  Tile tile;
  for (Index row = get_group_id(0) * batch; row < end; row += 16) {
    const int count = LESSER(end - row, 16);
    for (int l = 0; l < 16; l++)
      load_row(&args, (row + LESSER(l, count - 1)) * length, length, &tile, l);
    const bool is_plain = to_orders(tile.items, length, flip);
    for (int k = length; k < padded; k++) tile.items[k] = ALL_ONES;
    FOR_EACH_STEP (is_plain ? padded : 0) {
      /* The steps that would touch only padding are left out. */
      const int quads = ((int)length + 4 * stride - 1 & -4 * stride) / 4;
      for (int k = 0; k < quads; k++) order_quad(tile.items, k, stride, is_mirrored, merged == 4);
    }
    to_keys(tile.items, length, flip);
    for (int l = 0; l < count; l++) {
      const Records sorted = records_at(keys, payloads, (row + l) * length);
#pragma unroll 8
      for (int k = 0; k < length; k++) sorted.keys[k] = tile.lanes[k][l];
      if (!is_plain) sort_range(sorted, spare, length, flip);
    }
  }
}
