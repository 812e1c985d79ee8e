/* Scans rows on a GPU. A warp takes one chunk, a tile at a time. Each lane scans a pack, and the
   warp then scans the packs' aggregates. Expects scan/items.cl and PACKS. */

#include "scan/carry.cl"
#include "reduce/warp.cl"

/* Stores the outputs of `count` elements from i on. `items` is the inclusive scan within their
   pack, and `prefix` is the aggregate of everything before it. */
INLINE void emit_pack(const Args *args, const Job *job, Chunk chunk, Index i, int count,
                      const Inputs *in, const Item *items, Item prefix) {
  const Cursor c = seek(args, chunk.row * job->length + i);
  Outputs out[PACK] = {0};
  Item item = prefix;
  FOR_UNROLLED (int k = 0; k < PACK; k++) {
    if (k < count) {
      const Item before = item;
      item = combine(args, prefix, items[k]);
      out[k] = emit(args, in[k], item, before, job->is_exclusive, i + k, job->length);
      if (count < PACK) store(args, c, k, out[k]);
    }
  }
  if (count == PACK) store_pack(args, c, out);
  if (count > 0) store_row_total(job, chunk.row, i + count, item);
}

INLINE void emit_tile(const Args *args, const Job *job, Chunk chunk, Index tile,
                      Inputs in[PACKS][PACK], const ScannedTile *scanned, Item prefix) {
  FOR_UNROLLED (int p = 0; p < PACKS; p++) {
    const Index i = pack_start(tile, p);
    emit_pack(args, job, chunk, i, clamped(chunk.end - i, 0, PACK), in[p], scanned->items[p],
              combine(args, prefix, scanned->pack_prefixes[p]));
  }
}

KERNEL lunacl_scan(JOB_PARAMETERS) {
  local Shared shared;
  const Args args = ARGS;
  const Job job = JOB;
  const Chunk chunk = chunk_of_warp(&job);
  if (HAS_NO_CHUNK(chunk)) return;

  const Item chunk_prefix = prefix_of_chunk(&args, &job, chunk.row, chunk.index);
  Item aggregate = neutral(&args);
  for (Index tile = chunk.first; tile < chunk.end; tile += TILE) {
    Inputs in[PACKS][PACK];
    ScannedTile scanned;
    load_tile(&args, &job, chunk, tile, in);
    const Item total = scan_tile(&args, &job, &shared, chunk, tile, in, &scanned);
    emit_tile(&args, &job, chunk, tile, in, &scanned, combine(&args, chunk_prefix, aggregate));
    aggregate = combine(&args, aggregate, total);
  }
}
