/* Sorts on a CPU. A long row is first split into buckets that fit in cache, by the kernels
   choose_split, histogram and scatter. Then sort_buckets sorts each bucket in cache. So the traffic
   to main memory does not grow with the number of digits. Short rows go straight to sort_rows.
   Expects what sort/in_cache.cl does, MAX_BUCKETS and COMPUTE_UNITS. */

#include "sort/in_cache.cl"

#define BATCH 64 /* The keys whose buckets are found together. */
#define LINE_BYTES 64
#define MIN_SAMPLES 256
#define SAMPLES_PER_BUCKET 4

#define SPLIT_PARAMETERS long buckets, global Key *restrict splits
#define SPARE_PARAMETERS global Key *restrict spare_keys, global Payload *restrict spare_payloads

/* The counts are laid out as [row][bucket][chunk], so their exclusive scan gives the position where
   each chunk starts writing to each bucket. */
INLINE Index count_index(Chunk chunk, Index chunks, int buckets, int bucket) {
  return (chunk.row * buckets + bucket) * chunks + chunk.index;
}

/* How a row is split into buckets. Usually a key's bucket is the leading bits of its distance from
   `low`. If that would leave most of the work to one core, the bucket is found by a binary search
   of the splitters, as in a sample sort. A splitter is the least order that its bucket takes. */
typedef struct {
  Key low;
  int shift;
  bool uses_splitters;
  uint buckets;
  global Key *splitters;
} Split;

/* A stored split is these fields and then the splitters. radix_sort.lua allocates both. */
enum { SPLIT_LOW, SPLIT_SHIFT, SPLIT_USES_SPLITTERS, SPLIT_FIELDS };

INLINE global Key *split_in(global Key *splits, Index row, Index buckets) {
  return splits + row * (buckets + SPLIT_FIELDS);
}

INLINE Split read_split(global Key *stored, Index buckets) {
  const Split split = {stored[SPLIT_LOW], stored[SPLIT_SHIFT], stored[SPLIT_USES_SPLITTERS] != 0,
                       buckets, stored + SPLIT_FIELDS};
  return split;
}

INLINE uint bucket_by_bits(Split split, Key order) {
  const Key leading = (Key)(GREATER(order, split.low) - split.low) >> split.shift;
  return LESSER(leading, split.buckets - 1);
}

/* Finds the buckets of BATCH keys at once, so that their searches overlap and need no branch. */
INLINE void find_buckets(Split split, const Key *orders, uint *found) {
  for (int k = 0; k < BATCH; k++)
    found[k] = split.uses_splitters ? 0 : bucket_by_bits(split, orders[k]);
  for (uint step = split.uses_splitters ? split.buckets / 2 : 0; step > 0; step /= 2) {
    Key splitters[BATCH];
    for (int k = 0; k < BATCH; k++) splitters[k] = split.splitters[found[k] + step];
    for (int k = 0; k < BATCH; k++) found[k] += orders[k] >= splitters[k] ? step : 0;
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

/* Takes evenly spaced splitters from the sorted sample. A key that is common enough to be picked
   twice gets a bucket to itself, which then needs no sorting. */
INLINE void choose_splitters(Split split, Key *orders, int samples) {
  shell_sort(orders, samples);
  split.splitters[0] = 0;
  for (uint bucket = 1; bucket < split.buckets; bucket++) {
    const Key before = split.splitters[bucket - 1],
              order = orders[bucket * (samples / split.buckets)];
    split.splitters[bucket] = order > before ? order : before + (before < ALL_ONES);
  }
}

/* Chooses a row's split from a sample. Keys outside the sample's range go to the end buckets. */
KERNEL lunacl_choose_split(SORT_PARAMETERS, SPLIT_PARAMETERS) {
  const Args args = ARGS;
  const Index row = get_group_id(0);
  const int samples = GREATER(buckets * SAMPLES_PER_BUCKET, MIN_SAMPLES);
  const Index stride = length / samples;
  Key orders[GREATER(MAX_BUCKETS * SAMPLES_PER_BUCKET, MIN_SAMPLES)], least = ALL_ONES, most = 0;
  for (int k = 0; k < samples; k++) {
    const Index jitter = (k * 0x9e3779b97f4a7c15UL >> 33) % stride;
    orders[k] =
        order_of(key_of(load(&args, seek(&args, row * length + k * stride + jitter), 0)), flip);
    least = LESSER(least, orders[k]);
    most = GREATER(most, orders[k]);
  }
  global Key *stored = split_in(splits, row, buckets);
  stored[SPLIT_LOW] = least;
  stored[SPLIT_SHIFT] = GREATER(bit_width(most - least) - bit_width(buckets - 1), 0);
  stored[SPLIT_USES_SPLITTERS] = 0;
  const Split split = read_split(stored, buckets);
  int counts[MAX_BUCKETS] = {0}, fullest = 0;
  for (int k = 0; k < samples; k++)
    fullest = max(fullest, ++counts[bucket_by_bits(split, orders[k])]);
  if (split.shift == 0 || fullest <= samples / LESSER(2 * COMPUTE_UNITS, buckets / 4)) return;
  stored[SPLIT_USES_SPLITTERS] = 1;
  choose_splitters(split, orders, samples);
}

/* Writes to `found` the buckets of up to `count` keys from the cursor on, and returns how many it
   did. `orders` is scratch space for BATCH keys, all of which must be initialised. */
INLINE Index classify_keys(const Args *args, Split split, Cursor c, Index count, Key flip,
                           Key *orders, uint *found) {
  const Index run = run_length(args, c, LESSER(count, BATCH));
  for (Index k = 0; k < run; k++) orders[k] = order_of(key_of(load(args, c, k)), flip);
  find_buckets(split, orders, found);
  return run;
}

/* Counts the keys of one chunk in each bucket. */
KERNEL lunacl_histogram(SORT_PARAMETERS, SPLIT_PARAMETERS, global Count *restrict counts) {
  const Args args = ARGS;
  const Chunk chunk = chunk_of_group(length, chunk_size, chunks);
  Count own[MAX_BUCKETS] = {0};
  const Split split = read_split(split_in(splits, chunk.row, buckets), buckets);
  Key orders[BATCH] = {0};
  Cursor c = seek(&args, chunk.first);
  for (Index i = chunk.first, run; i < chunk.end; i += run) {
    uint found[BATCH];
    run = classify_keys(&args, split, c, chunk.end - i, flip, orders, found);
    for (Index k = 0; k < run; k++) own[found[k]]++;
    advance(&args, &c, run);
  }
  for (int bucket = 0; bucket < buckets; bucket++)
    counts[count_index(chunk, chunks, buckets, bucket)] = own[bucket];
}

/* Stores a record, and prefetches the cache line that its bucket will fill next. */
INLINE void append_record(global Key *keys, global Payload *payloads, Count to, Inputs in) {
  keys[to] = key_of(in);
  fetch_line(keys + to + LINE_BYTES / sizeof(Key));
  if (HAS_PAYLOAD) {
    payloads[to] = payload_of(in);
    fetch_line(payloads + to + LINE_BYTES / sizeof(Payload));
  }
}

/* Moves the records of one chunk to their buckets. `starts` is the scan of the counts. */
KERNEL lunacl_scatter(SORT_PARAMETERS, SPLIT_PARAMETERS, global const Count *restrict starts) {
  const Args args = ARGS;
  const Chunk chunk = chunk_of_group(length, chunk_size, chunks);
  Count next[MAX_BUCKETS];
  for (int bucket = 0; bucket < buckets; bucket++)
    next[bucket] = starts[count_index(chunk, chunks, buckets, bucket)];
  const Split split = read_split(split_in(splits, chunk.row, buckets), buckets);
  Key orders[BATCH] = {0};
  Cursor c = seek(&args, chunk.first);
  for (Index i = chunk.first, run; i < chunk.end; i += run) {
    uint found[BATCH];
    run = classify_keys(&args, split, c, chunk.end - i, flip, orders, found);
    for (Index k = 0; k < run; k++) {
      const Inputs in = load(&args, c, k);
      append_record(keys, payloads, next[found[k]]++, in);
    }
    advance(&args, &c, run);
  }
}

/* A work-item sorts `batch` buckets. It uses the same spare memory for each, so that this stays in
   cache. Here `buckets` counts those of all rows. */
KERNEL lunacl_sort_buckets(SORT_PARAMETERS, SPARE_PARAMETERS, global const Count *restrict starts,
                           long buckets, long batch) {
  const Args args = ARGS;
  const Index first = get_group_id(0) * batch;
  const Records spare = records_at(spare_keys, spare_payloads, starts[first * chunks]);
  for (Index bucket = first; bucket < LESSER(first + batch, buckets); bucket++) {
    const Index start = starts[bucket * chunks];
    const Index end = bucket + 1 < buckets ? starts[(bucket + 1) * chunks] : args.size;
    sort_range(records_at(keys, payloads, start), spare, end - start, flip);
  }
}

/* Copies the input's records in [first, end) to the same positions of the output. */
INLINE void copy_records(const Args *args, Index first, Index end, global Key *keys,
                         global Payload *payloads) {
  Cursor c = seek(args, first);
  for (Index start = first, run; start < end; start += run) {
    run = run_length(args, c, end - start);
    for (Index i = start; i < start + run; i++) {
      const Inputs in = load(args, c, i - start);
      keys[i] = key_of(in);
      if (HAS_PAYLOAD) payloads[i] = payload_of(in);
    }
    advance(args, &c, run);
  }
}

/* A work-item sorts `batch` whole rows, with one row of spare memory. */
KERNEL lunacl_sort_rows(SORT_PARAMETERS, SPARE_PARAMETERS, long batch) {
  const Args args = ARGS;
  const Records spare = records_at(spare_keys, spare_payloads, get_group_id(0) * length);
  const Index first = get_group_id(0) * batch * length,
              end = LESSER(first + batch * length, args.size);
  for (Index row = first; row < end; row += length) {
    copy_records(&args, row, row + length, keys, payloads);
    sort_range(records_at(keys, payloads, row), spare, length, flip);
  }
}
