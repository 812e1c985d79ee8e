/* Folds rows on a GPU. A warp takes one chunk, a tile at a time, with PACKS 16-byte loads in
   flight for each lane. Warps never wait for each other.
   Expects reduce/job.cl and deliver(s, job, row, number, item). */

#include "common/warp.cl"

#ifndef PACKS
#define PACKS 4
#endif

#define TILE (WARP * PACKS * PACK)

/* Where this lane's pack p starts. */
INLINE Index pack_start(Index tile, int p) {
  return tile + (p * WARP + LANE) * PACK;
}

/* Leaves the inputs past the chunk's end unset. */
INLINE void load_tile(const Streams *s, const Job *job, Chunk part, Index tile,
                      Inputs in[PACKS][PACK]) {
  const Index row_start = part.row * job->length;
  if (tile + TILE <= part.end) {
    FOR_UNROLLED (int p = 0; p < PACKS; p++)
      load_pack(s, seek(s, row_start + pack_start(tile, p)), in[p]);
    return;
  }
  FOR_UNROLLED (int p = 0; p < PACKS; p++) {
    const Index i = pack_start(tile, p);
    const Cursor c = seek(s, row_start + i);
    FOR_UNROLLED (int k = 0; k < PACK; k++)
      if (i + k < part.end) in[p][k] = load(s, c, k);
  }
}

/* The running fold of one pack; elements past the end change nothing. */
INLINE void scan_pack(const Streams *s, const Job *job, const Inputs *in, Index i, Index end,
                      Item *items) {
  items[0] = i < end ? map(s, in[0], i, job->length) : neutral(s);
  FOR_UNROLLED (int k = 1; k < PACK; k++)
    items[k] =
        i + k < end ? combine(s, items[k - 1], map(s, in[k], i + k, job->length)) : items[k - 1];
}

KERNEL lunacl_fold(JOB_PARAMETERS) {
  local Item shared[GROUP];
  const Streams s = STREAMS;
  const Job job = JOB;
  const Chunk part = chunk_of_task(&job, get_global_id(0) / WARP);
  if (PTX && part.row >= job.rows) return;

  Item total = neutral(&s);
  for (Index tile = part.first; tile < part.end; tile += TILE) {
    Inputs in[PACKS][PACK];
    load_tile(&s, &job, part, tile, in);
    Item subtotal = neutral(&s);
    FOR_UNROLLED_ON_PTX (int p = 0; p < PACKS; p++) {
      Item items[PACK];
      scan_pack(&s, &job, in[p], pack_start(tile, p), part.end, items);
      subtotal = combine(&s, subtotal,
                         COMMUTES ? items[PACK - 1] : warp_fold(&s, shared, items[PACK - 1]));
    }
    total = combine(&s, total, subtotal);
  }
  if (COMMUTES) total = warp_fold(&s, shared, total);
  if (LANE == 0) deliver(&s, &job, part.row, part.number, total);
}
