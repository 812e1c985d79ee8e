/* A work-group counts a range of the input into a histogram in local memory, with coalesced loads.
   Expects count_element(histogram, in, binning), which increments an element's bins atomically, and
   Binning, the type of what it needs to find them. */

#define COUNT_PACKS 4 /* The packs that a work-item loads at a time. */
#define COUNT_TILE (GROUP * COUNT_PACKS * PACK)

/* `next` must be a multiple of PACK. */
INLINE void count_range(const Args *args, Index next, Index end, local uint *histogram,
                        Binning binning) {
  for (; next + COUNT_TILE <= end; next += COUNT_TILE) {
    Inputs in[COUNT_PACKS][PACK];
    FOR_UNROLLED (int p = 0; p < COUNT_PACKS; p++)
      load_pack(args, seek(args, next + (p * GROUP + get_local_id(0)) * PACK), in[p]);
    FOR_UNROLLED (int k = 0; k < COUNT_PACKS * PACK; k++)
      count_element(histogram, in[k / PACK][k % PACK], binning);
  }
  for (next += get_local_id(0); next < end; next += GROUP)
    count_element(histogram, load(args, seek(args, next), 0), binning);
}
