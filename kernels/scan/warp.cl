/* Scans rows on a GPU. A warp takes one chunk, a tile at a time. Each lane scans a pack, and the
   warp then scans the packs' aggregates. Expects scan/items.cl and PACKS. */

#include "scan/carry.cl"
#include "reduce/warp.cl"

/* Stores the outputs of the pack at element i. `items` is the inclusive scan within the pack, and
   `prefix` is the aggregate of everything before it. */
INLINE void emit_pack(const Args *args, const Job *job, Chunk chunk, Index i, const Inputs *in,
                      const Item *items, Item prefix) {
  const Cursor c = seek(args, chunk.row * job->length + i);
  const bool is_whole = i + PACK <= chunk.end;
  Outputs out[PACK];
  Item item = prefix;
  FOR_UNROLLED (int k = 0; k < PACK; k++) {
    if (i + k < chunk.end) {
      const Item before = item;
      item = combine(args, prefix, items[k]);
      out[k] = emit(args, in[k], item, before, job->is_exclusive, i + k, job->length);
      if (!is_whole) store(args, c, k, out[k]);
    }
  }
  if (is_whole) store_pack(args, c, out);
  if (i < chunk.end) store_row_total(job, chunk.row, LESSER(i + PACK, chunk.end), item);
}

/* Scans each pack again, now that its prefix is known, and stores it. */
INLINE void emit_tile(const Args *args, const Job *job, Chunk chunk, Index tile,
                      Inputs in[PACKS][PACK], const Item *pack_prefixes, Item prefix) {
  FOR_UNROLLED (int p = 0; p < PACKS; p++) {
    Item items[PACK];
    scan_pack(args, job, in[p], pack_start(tile, p), chunk.end, items);
    emit_pack(args, job, chunk, pack_start(tile, p), in[p], items,
              combine(args, prefix, pack_prefixes[p]));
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
    Item pack_prefixes[PACKS];
    load_tile(&args, &job, chunk, tile, in);
    const Item total = scan_tile(&args, &job, &shared, chunk, tile, in, pack_prefixes);
    emit_tile(&args, &job, chunk, tile, in, pack_prefixes, combine(&args, chunk_prefix, aggregate));
    aggregate = combine(&args, aggregate, total);
  }
}
