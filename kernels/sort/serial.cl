/* Sorts on a CPU. Long rows are split by their leading varying bits into buckets that fit the
   cache (survey, count, scatter), and each bucket is then sorted there. So the keys cross the
   memory bus once for any width. Short rows skip the split. */

#include "sort/in_cache.cl"

#ifndef SPLIT_BITS
#define SPLIT_BITS 10
#endif

#define BUCKETS (1 << SPLIT_BITS)
#define SPARE_PARAMETERS global Key *restrict spare_keys, global Payload *restrict spare_payloads

/* Counts lie as [row][digit][chunk], so that their running sum is where each goes. */
INLINE Index count_index(Chunk part, Index chunks, int digits, int digit) {
  return (part.row * digits + digit) * chunks + part.number;
}

/* Runs the statement for each place of a chunk, with `in` and `place` in scope. */
#define EACH_RECORD(part, ...) \
  Cursor c = seek(&s, part.first); \
  for (Index start = part.first, run; start < part.end; start += run) { \
    run = run_length(&s, c, part.end - start); \
    for (Index place = start; place < start + run; place++) { \
      const Inputs in = load(&s, c, place - start); \
      __VA_ARGS__ \
    } \
    advance(&s, &c, run); \
  }

KERNEL lunacl_survey(SORT_PARAMETERS, global Key *restrict bounds) {
  const Streams s = STREAMS;
  const Chunk part = chunk_of_group(length, chunk, chunks);
  Key least = ALL_BITS, most = 0;
  EACH_RECORD(part, {
    const Key order = order_of(key_of(in), flip);
    least = LESSER(least, order);
    most = GREATER(most, order);
  })
  bounds[2 * get_group_id(0)] = least;
  bounds[2 * get_group_id(0) + 1] = most;
}

/* The shift that spreads a row's keys over the buckets, and in `low` their least order. */
INLINE int split_of(global const Key *bounds, Index row, Index chunks, Key *low) {
  Key least = ALL_BITS, most = 0;
  for (Index k = row * chunks; k < (row + 1) * chunks; k++) {
    least = LESSER(least, bounds[2 * k]);
    most = GREATER(most, bounds[2 * k + 1]);
  }
  *low = least;
  return GREATER(bit_width(most - least) - SPLIT_BITS, 0);
}

KERNEL lunacl_count(SORT_PARAMETERS, global const Key *restrict bounds,
                    global Count *restrict counts) {
  const Streams s = STREAMS;
  const Chunk part = chunk_of_group(length, chunk, chunks);
  Key low;
  const int shift = split_of(bounds, part.row, chunks, &low);
  Count own[BUCKETS] = {0};
  EACH_RECORD(part, own[leading_bits(key_of(in), flip, low, shift)]++;)
  for (int bucket = 0; bucket < BUCKETS; bucket++)
    counts[count_index(part, chunks, BUCKETS, bucket)] = own[bucket];
}

KERNEL lunacl_scatter(SORT_PARAMETERS, global const Key *restrict bounds,
                      global const Count *restrict starts) {
  const Streams s = STREAMS;
  const Chunk part = chunk_of_group(length, chunk, chunks);
  Key low;
  const int shift = split_of(bounds, part.row, chunks, &low);
  Count next[BUCKETS];
  for (int bucket = 0; bucket < BUCKETS; bucket++)
    next[bucket] = starts[count_index(part, chunks, BUCKETS, bucket)];
  EACH_RECORD(part, {
    const Count to = next[leading_bits(key_of(in), flip, low, shift)]++;
    keys[to] = key_of(in);
    if (HAS_PAYLOAD) payloads[to] = payload_of(in);
  })
}

/* A work-item sorts `batch` buckets with one stretch of spare memory, which so stays in cache. */
KERNEL lunacl_sort_buckets(SORT_PARAMETERS, SPARE_PARAMETERS, global const Count *restrict starts,
                           long batch) {
  const Index first = get_group_id(0) * batch, buckets = size / length * BUCKETS;
  const Records spare = records_at(spare_keys, spare_payloads, starts[first * chunks]);
  for (Index bucket = first; bucket < LESSER(first + batch, buckets); bucket++) {
    const Index start = starts[bucket * chunks];
    const Index end = bucket + 1 < buckets ? starts[(bucket + 1) * chunks] : size;
    sort_range(records_at(keys, payloads, start), spare, end - start, flip);
  }
}

/* A work-item sorts `batch` whole rows, with one row of spare memory. */
KERNEL lunacl_sort_rows(SORT_PARAMETERS, SPARE_PARAMETERS, long batch) {
  const Streams s = STREAMS;
  const Records spare = records_at(spare_keys, spare_payloads, get_group_id(0) * length);
  const Index first = get_group_id(0) * batch * length, end = LESSER(first + batch * length, size);
  for (Index row = first; row < end; row += length) {
    const Chunk part = {0, 0, row, row + length};
    EACH_RECORD(part, {
      keys[place] = key_of(in);
      if (HAS_PAYLOAD) payloads[place] = payload_of(in);
    })
    sort_range(records_at(keys, payloads, row), spare, length, flip);
  }
}
