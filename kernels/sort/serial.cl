/* Sorts on a CPU. Long rows are split into buckets that fit the cache (survey, count, scatter),
   and each bucket is then sorted there. So the keys cross the memory bus once for any width.
   Short rows skip the split. */

#include "sort/in_cache.cl"

#ifndef MOST_BUCKETS
#define MOST_BUCKETS 1024
#endif
#define BATCH 64
#define LINE_BYTES 64
#define LEAST_SAMPLES 256
#define SAMPLES_PER_BUCKET 4
#define SPLIT_PARAMETERS long buckets, global Key *restrict splits
#define SPARE_PARAMETERS global Key *restrict spare_keys, global Payload *restrict spare_payloads

/* Counts lie as [row][digit][chunk], so that their running sum is where each goes. */
INLINE Index count_index(Chunk part, Index chunks, int digits, int digit) {
  return (part.row * digits + digit) * chunks + part.number;
}

/* Runs the statement for each place of a chunk, with `in` and `place` in scope. */
#define EACH_RECORD(part, ...) \
  Cursor c = seek(&args, part.first); \
  for (Index start = part.first, run; start < part.end; start += run) { \
    run = run_length(&args, c, part.end - start); \
    for (Index place = start; place < start + run; place++) { \
      const Inputs in = load(&args, c, place - start); \
      __VA_ARGS__ \
    } \
    advance(&args, &c, run); \
  }

/* How a row is split: by the leading bits of a key's distance from `low`, or, where that would
   leave one core most of the work, by a search among the buckets' least orders. In memory the
   first three fields come before those. */
typedef struct {
  Key low;
  int shift;
  bool is_searched;
  uint buckets;
  global Key *leasts;
} Split;

INLINE global Key *split_in(global Key *splits, Index row, Index buckets) {
  return splits + row * (buckets + 3);
}

INLINE Split read_split(global Key *stored, Index buckets) {
  const Split split = {stored[0], stored[1], stored[2] != 0, buckets, stored + 3};
  return split;
}

INLINE uint bucket_by_bits(Split split, Key order) {
  const Key leading = (Key)(GREATER(order, split.low) - split.low) >> split.shift;
  return LESSER(leading, split.buckets - 1);
}

/* Several keys go together, so that their searches overlap and take no branch. */
INLINE void find_buckets(Split split, const Key *orders, uint *found) {
  for (int k = 0; k < BATCH; k++)
    found[k] = split.is_searched ? 0 : bucket_by_bits(split, orders[k]);
  for (uint step = split.is_searched ? split.buckets / 2 : 0; step > 0; step /= 2) {
    Key leasts[BATCH];
    for (int k = 0; k < BATCH; k++) leasts[k] = split.leasts[found[k] + step];
    for (int k = 0; k < BATCH; k++) found[k] += orders[k] >= leasts[k] ? step : 0;
  }
}

INLINE void shell_sort(Key *orders, int count) {
  for (int gap = count / 3; gap > 0; gap = gap == 2 ? 1 : gap * 3 / 7)
    for (int next = gap; next < count; next++) {
      const Key order = orders[next];
      int k = next;
      for (; k >= gap && orders[k - gap] > order; k -= gap) orders[k] = orders[k - gap];
      orders[k] = order;
    }
}

/* A key that fills several buckets of the sample gets one to itself, which needs no sorting. */
INLINE void choose_leasts(Split split, Key *orders, int samples) {
  shell_sort(orders, samples);
  split.leasts[0] = 0;
  for (uint bucket = 1; bucket < split.buckets; bucket++) {
    const Key before = split.leasts[bucket - 1], order = orders[bucket * (samples / split.buckets)];
    split.leasts[bucket] = order > before ? order : before + (before < ALL_BITS);
  }
}

/* Chooses a row's split from a sample. Keys beyond the sample's range go to the end buckets. */
KERNEL lunacl_survey(SORT_PARAMETERS, SPLIT_PARAMETERS) {
  const Args args = ARGS;
  const Index row = get_group_id(0);
  const int samples = GREATER(buckets * SAMPLES_PER_BUCKET, LEAST_SAMPLES);
  const Index stretch = length / samples;
  Key orders[GREATER(MOST_BUCKETS * SAMPLES_PER_BUCKET, LEAST_SAMPLES)], least = ALL_BITS, most = 0;
  for (int k = 0; k < samples; k++) {
    const Index scattered = (k * 0x9e3779b97f4a7c15UL >> 33) % stretch;
    orders[k] =
        order_of(key_of(load(&args, seek(&args, row * length + k * stretch + scattered), 0)), flip);
    least = LESSER(least, orders[k]);
    most = GREATER(most, orders[k]);
  }
  global Key *stored = split_in(splits, row, buckets);
  stored[0] = least;
  stored[1] = GREATER(bit_width(most - least) - bit_width(buckets - 1), 0);
  stored[2] = 0;
  const Split split = read_split(stored, buckets);
  int counts[MOST_BUCKETS] = {0}, fullest = 0;
  for (int k = 0; k < samples; k++)
    fullest = max(fullest, ++counts[bucket_by_bits(split, orders[k])]);
  if (split.shift == 0 || fullest <= samples / LESSER(2 * UNITS, buckets / 4)) return;
  stored[2] = 1;
  choose_leasts(split, orders, samples);
}

/* Runs the statement for each record of a chunk, with `in` and its `bucket` in scope. */
#define EACH_BUCKETED(part, ...) \
  const Split split = read_split(split_in(splits, part.row, buckets), buckets); \
  Key orders[BATCH] = {0}; \
  Cursor c = seek(&args, part.first); \
  for (Index start = part.first, run; start < part.end; start += run) { \
    uint found[BATCH]; \
    run = run_length(&args, c, LESSER(part.end - start, BATCH)); \
    for (Index k = 0; k < run; k++) orders[k] = order_of(key_of(load(&args, c, k)), flip); \
    find_buckets(split, orders, found); \
    for (Index k = 0; k < run; k++) { \
      const Inputs in = load(&args, c, k); \
      const uint bucket = found[k]; \
      __VA_ARGS__ \
    } \
    advance(&args, &c, run); \
  }

KERNEL lunacl_count(SORT_PARAMETERS, SPLIT_PARAMETERS, global Count *restrict counts) {
  const Args args = ARGS;
  const Chunk part = chunk_of_group(length, chunk, chunks);
  Count own[MOST_BUCKETS] = {0};
  EACH_BUCKETED(part, own[bucket]++;)
  for (int bucket = 0; bucket < buckets; bucket++)
    counts[count_index(part, chunks, buckets, bucket)] = own[bucket];
}

KERNEL lunacl_scatter(SORT_PARAMETERS, SPLIT_PARAMETERS, global const Count *restrict starts) {
  const Args args = ARGS;
  const Chunk part = chunk_of_group(length, chunk, chunks);
  Count next[MOST_BUCKETS];
  for (int bucket = 0; bucket < buckets; bucket++)
    next[bucket] = starts[count_index(part, chunks, buckets, bucket)];
  EACH_BUCKETED(part, {
    const Count to = next[bucket]++;
    keys[to] = key_of(in);
    fetch_line(keys + to + LINE_BYTES / sizeof(Key));
    if (HAS_PAYLOAD) {
      payloads[to] = payload_of(in);
      fetch_line(payloads + to + LINE_BYTES / sizeof(Payload));
    }
  })
}

/* A work-item sorts `batch` of all rows' `buckets` with one stretch of spare memory, which so
   stays in cache. */
KERNEL lunacl_sort_buckets(SORT_PARAMETERS, SPARE_PARAMETERS, global const Count *restrict starts,
                           long buckets, long batch) {
  const Index first = get_group_id(0) * batch;
  const Records spare = records_at(spare_keys, spare_payloads, starts[first * chunks]);
  for (Index bucket = first; bucket < LESSER(first + batch, buckets); bucket++) {
    const Index start = starts[bucket * chunks];
    const Index end = bucket + 1 < buckets ? starts[(bucket + 1) * chunks] : size;
    sort_range(records_at(keys, payloads, start), spare, end - start, flip);
  }
}

/* A work-item sorts `batch` whole rows, with one row of spare memory. */
KERNEL lunacl_sort_rows(SORT_PARAMETERS, SPARE_PARAMETERS, long batch) {
  const Args args = ARGS;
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
