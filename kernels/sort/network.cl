/* A bitonic sorting network over a power of two of items, which is at least 4. A step takes four
   items through two of its levels, so that each is loaded and stored half as often.

   Expects Item, SPACE, its address space, PLACE(i), where item i lies, and order_pair(a, b), which
   puts the lesser of two items in *a and the greater in *b. */

/* Runs the statement that follows for each `stride` of the network in turn. Each merge starts with
   a step that `is_mirrored`: it compares the two sorted halves from their outer ends. */
#define FOR_EACH_STEP(length) \
  for (int merged = 4; merged <= (length); merged *= 2) \
    for (int stride = merged / 4, is_mirrored = 1; stride > 0; \
         stride = stride == 2 ? 1 : stride / 4, is_mirrored = 0)

/* The steps with a `number` from 0 to length / 4 - 1 touch different items. */
INLINE void order_quad(SPACE Item *items, int number, int stride, bool is_mirrored, bool is_first) {
  const int within = number & (stride - 1), first = 4 * (number - within) + within;
  const int third = first + (is_mirrored ? 3 * stride - 1 - 2 * within : 2 * stride);
  const int facing_first = is_mirrored ? third + stride : third;
  const int facing_second = is_mirrored ? third : third + stride;
  Item a = items[PLACE(first)], b = items[PLACE(first + stride)];
  Item c = items[PLACE(facing_first)], d = items[PLACE(facing_second)];
  if (is_first) {
    order_pair(&a, &b);
    order_pair(&d, &c);
  }
  order_pair(&a, &c);
  order_pair(&b, &d);
  order_pair(&a, &b);
  order_pair(&c, &d);
  items[PLACE(first)] = a;
  items[PLACE(first + stride)] = b;
  items[PLACE(third)] = c;
  items[PLACE(third + stride)] = d;
}
