/* Scans rows on a GPU. A warp takes one chunk: each lane scans a pack, and the warp their totals.
 */

#include "scan/carry.cl"
#include "reduce/warp.cl"

INLINE void emit_pack(const Args *args, const Job *job, Chunk part, Index i, const Inputs *in,
                      const Item *items, Item carry) {
  const Cursor c = seek(args, part.row * job->length + i);
  const bool is_whole = i + PACK <= part.end;
  Outputs out[PACK];
  Item item = carry;
  FOR_UNROLLED (int k = 0; k < PACK; k++) {
    if (i + k < part.end) {
      const Item before = item;
      item = combine(args, carry, items[k]);
      out[k] = emit(args, in[k], item, before, job->is_exclusive, i + k, job->length);
      if (!is_whole) store(args, c, k, out[k]);
    }
  }
  if (is_whole) store_pack(args, c, out);
  if (i < part.end) deliver_total(job, part.row, LESSER(i + PACK, part.end), item);
}

KERNEL lunacl_scan(JOB_PARAMETERS) {
  local Item shared[GROUP];
  const Args args = ARGS;
  const Job job = JOB;
  const Chunk part = chunk_of_task(&job, get_global_id(0) / WARP);
  if (PTX && part.row >= job.rows) return;

  const Item start = carry_into(&args, &job, part.row, part.number);
  Item done = neutral(&args);
  for (Index tile = part.first; tile < part.end; tile += TILE) {
    Inputs in[PACKS][PACK];
    load_tile(&args, &job, part, tile, in);
    FOR_UNROLLED_ON_PTX (int p = 0; p < PACKS; p++) {
      const Index i = pack_start(tile, p);
      Item items[PACK], total;
      scan_pack(&args, &job, in[p], i, part.end, items);
      const Item before = warp_scan(&args, shared, items[PACK - 1], &total);
      emit_pack(&args, &job, part, i, in[p], items,
                combine(&args, start, combine(&args, done, before)));
      done = combine(&args, done, total);
    }
  }
}
