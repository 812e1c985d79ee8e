/* Wraps the user's operations as the Item, neutral, combine, map and emit that the scan kernels
   use.

   With SEGMENTS, the scan restarts at each head. An item then has a flag that says whether its
   range holds a head, which keeps `combine` associative. With HAS_CARRY, the row continues one on
   another device, and carried_in(args, in) is the aggregate of that earlier part.

   Expects SEGMENTS, HAS_CARRY, Result, Widened (an int for a Result of one byte), carried_in,
   neutral_value(args), combine_values(args, a, b), map_value(args, in, i, n), is_head(args, in, i,
   n) and emit_values(args, in, item, before, is_exclusive, i, n). */

#if SEGMENTS

typedef struct {
  Widened value; /* See QUIRK_MISCOMPILES_BYTE_SELECT. */
  int has_head;
} Item;

INLINE Item item_of(Result value, bool has_head) {
  const Item item = {value, has_head};
  return item;
}

INLINE Result result_of(Item item) {
  return item.value;
}

INLINE Item combine(const Args *args, Item a, Item b) {
  return b.has_head ? b : item_of(combine_values(args, a.value, b.value), a.has_head);
}

#else

typedef Result Item;

INLINE Item item_of(Result value, bool has_head) {
  return value;
}

INLINE Result result_of(Item item) {
  return item;
}

INLINE Item combine(const Args *args, Item a, Item b) {
  return combine_values(args, a, b);
}

#endif

INLINE Item neutral(const Args *args) {
  return item_of(neutral_value(args), false);
}

INLINE Item map(const Args *args, Inputs in, Index i, Index n) {
  const Result value = map_value(args, in, i, n);
  const bool starts = is_head(args, in, i, n), takes_carry = HAS_CARRY && i == 0 && !starts;
  return item_of(takes_carry ? combine_values(args, carried_in(args, in), value) : value, starts);
}

/* Returns element i's outputs. Its inclusive prefix is `item`, and its exclusive one `before`. */
INLINE Outputs emit(const Args *args, Inputs in, Item item, Item before, bool is_exclusive, Index i,
                    Index n) {
  const Result earlier = HAS_CARRY && i == 0 ? carried_in(args, in) : result_of(before);
  const Result previous = is_head(args, in, i, n) ? neutral_value(args) : earlier;
  return emit_values(args, in, result_of(item), previous, is_exclusive, i, n);
}
