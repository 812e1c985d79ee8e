/* A stable radix sort of one range by one work-item, most significant bits first. It sorts the
   range by about as many leading bits as are needed to tell its keys apart. It then does the same
   to each run of keys that those bits leave tied. Expects what sort/keys.cl does, and CACHED_BYTES,
   the size of a range that stays in cache. */

#include "sort/keys.cl"

#define INSERTION_KEYS 24 /* A range up to this long gets an insertion sort. */
#define MAX_DIGIT_BITS 11
#define UNCACHED_DIGIT_BITS 8 /* The digit for a range that does not fit in cache. */

typedef struct {
  global Key *keys;
  global Payload *payloads;
} Records;

INLINE Records records_at(global Key *keys, global Payload *payloads, Index offset) {
  const Records records = {keys + offset, HAS_PAYLOAD ? payloads + offset : payloads};
  return records;
}

INLINE int bit_width(ulong value) {
  return 64 - (int)clz(value);
}

/* Returns the bits from `shift` up of the distance from `low` to the key's order. */
INLINE Key leading_bits(Key key, Key flip, Key low, int shift) {
  return (Key)(order_of(key, flip) - low) >> shift;
}

INLINE void insertion_sort(Records r, Index count, Key flip) {
  for (Index next = 1; next < count; next++) {
    const Key key = r.keys[next], order = order_of(key, flip);
    const Payload payload = HAS_PAYLOAD ? r.payloads[next] : 0;
    Index k = next;
    for (; k > 0 && order_of(r.keys[k - 1], flip) > order; k--) {
      r.keys[k] = r.keys[k - 1];
      if (HAS_PAYLOAD) r.payloads[k] = r.payloads[k - 1];
    }
    r.keys[k] = key;
    if (HAS_PAYLOAD) r.payloads[k] = payload;
  }
}

/* An exclusive scan turns the histogram into the position where each digit starts. */
INLINE void counts_to_starts(Count *counts, uint digits) {
  Count total = 0;
  for (uint digit = 0; digit < digits; digit++) {
    const Count count = counts[digit];
    counts[digit] = total;
    total += count;
  }
}

INLINE void scatter_by_digit(Records from, Records to, Index count, Count *starts, Key flip,
                             Key low, int shift, uint mask) {
#pragma unroll 4
  for (Index k = 0; k < count; k++) {
    const Key key = from.keys[k];
    const Count position = starts[leading_bits(key, flip, low, shift) & mask]++;
    to.keys[position] = key;
    if (HAS_PAYLOAD) to.payloads[position] = from.payloads[k];
  }
}

INLINE void sort_by_one_digit(Records r, Records spare, Index count, Key flip, Key low, int shift,
                              int bits) {
  Count starts[1 << MAX_DIGIT_BITS];
  const uint mask = (1 << bits) - 1;
  for (uint digit = 0; digit <= mask; digit++) starts[digit] = 0;
  for (Index k = 0; k < count; k++) starts[leading_bits(r.keys[k], flip, low, shift)]++;
  counts_to_starts(starts, mask + 1);
  scatter_by_digit(r, spare, count, starts, flip, low, shift, mask);
  for (Index k = 0; k < count; k++) r.keys[k] = spare.keys[k];
  for (Index k = 0; HAS_PAYLOAD && k < count; k++) r.payloads[k] = spare.payloads[k];
}

INLINE void sort_by_two_digits(Records r, Records spare, Index count, Key flip, Key low, int shift,
                               int bits) {
  Count minor[1 << MAX_DIGIT_BITS], major[1 << MAX_DIGIT_BITS];
  const uint mask = (1 << bits) - 1;
  for (uint digit = 0; digit <= mask; digit++) minor[digit] = major[digit] = 0;
#pragma unroll 4
  for (Index k = 0; k < count; k++) {
    const uint digits = leading_bits(r.keys[k], flip, low, shift);
    minor[digits & mask]++;
    major[digits >> bits]++;
  }
  counts_to_starts(minor, mask + 1);
  counts_to_starts(major, mask + 1);
  scatter_by_digit(r, spare, count, minor, flip, low, shift, mask);
  scatter_by_digit(spare, r, count, major, flip, low, shift + bits, mask);
}

/* Returns the number of low bits that are still unsorted, and sets `low` to the least order. */
INLINE int sort_by_leading_bits(Records r, Records spare, Index count, Key flip, Key *low) {
  if (count <= INSERTION_KEYS) {
    insertion_sort(r, count, flip);
    return 0;
  }
  Key least = ALL_ONES, most = 0;
  for (Index k = 0; k < count; k++) {
    const Key order = order_of(r.keys[k], flip);
    least = LESSER(least, order);
    most = GREATER(most, order);
  }
  *low = least;
  const int varying = bit_width(most - least);
  if (varying == 0) return 0;

  const bool is_cached = count * (sizeof(Key) + HAS_PAYLOAD * sizeof(Payload)) <= CACHED_BYTES;
  int bits = is_cached ? LESSER(bit_width(count) / 2 + 4, MAX_DIGIT_BITS) : UNCACHED_DIGIT_BITS;
  if (!is_cached || varying <= bits) {
    bits = LESSER(bits, varying);
    sort_by_one_digit(r, spare, count, flip, least, varying - bits, bits);
    return varying - bits;
  }
  bits = LESSER(bits, CEIL_DIV(varying, 2));
  const int shift = GREATER(varying - 2 * bits, 0);
  sort_by_two_digits(r, spare, count, flip, least, shift, bits);
  return shift;
}

/* A range that is sorted down to bit `shift`. Its runs of ties from `next` on are unsorted. */
typedef struct {
  Index next, end;
  Key low;
  int shift;
} Ties;

/* Returns the start of the next run of two or more ties, or -1. Moves `next` to the run's end. */
INLINE Index next_tied_run(global const Key *keys, Key flip, Ties *ties) {
  if (ties->next >= ties->end) return -1;
  Index k = ties->next + 1;
  Key previous = leading_bits(keys[k - 1], flip, ties->low, ties->shift);
  for (; k < ties->end; k++) {
    const Key current = leading_bits(keys[k], flip, ties->low, ties->shift);
    if (current == previous) break;
    previous = current;
  }
  if (k == ties->end) return -1;
  const Index start = k - 1;
  while (k < ties->end && leading_bits(keys[k], flip, ties->low, ties->shift) == previous) k++;
  ties->next = k;
  return start;
}

/* `spare` has room for `count` records. OpenCL C has no recursion, so `pending` is the stack. */
INLINE void sort_range(Records r, Records spare, Index count, Key flip) {
  /* Each level sorts at least UNCACHED_DIGIT_BITS bits, which bounds the depth. */
  Ties pending[KEY_BITS / UNCACHED_DIGIT_BITS + 1];
  int depth = 0;
  for (Index first = 0, end = count; first >= 0;) {
    Ties ties = {.next = first, .end = end};
    ties.shift = sort_by_leading_bits(records_at(r.keys, r.payloads, first), spare, end - first,
                                      flip, &ties.low);
    if (ties.shift > 0) pending[depth++] = ties;
    first = -1;
    while (depth > 0 && (first = next_tied_run(r.keys, flip, &pending[depth - 1])) < 0) depth--;
    if (depth > 0) end = pending[depth - 1].next;
  }
}
