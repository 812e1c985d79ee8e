/* A scan's items, made from the user's values. With SEGMENTS each carries whether a segment
   starts within it, which keeps the operation associative.

   With HAS_CARRY the row goes on from another device's, whose fold is carried_in(s, in).
   Expects Result, neutral_value(s), combine_values(s, a, b), map_value(s, in, i, n),
   is_head(s, in, i, n) and emit_values(s, in, item, before, is_exclusive, i, n). */

#if SEGMENTS

typedef struct {
  Result value;
  int has_head;
} Item;

INLINE Item item_of(Result value, bool has_head) {
  const Item item = {value, has_head};
  return item;
}

INLINE Result result_of(Item item) {
  return item.value;
}

INLINE Item combine(const Streams *s, Item a, Item b) {
  return b.has_head ? b : item_of(combine_values(s, a.value, b.value), a.has_head);
}

#else

typedef Result Item;

INLINE Item item_of(Result value, bool has_head) {
  return value;
}

INLINE Result result_of(Item item) {
  return item;
}

INLINE Item combine(const Streams *s, Item a, Item b) {
  return combine_values(s, a, b);
}

#endif

INLINE Item neutral(const Streams *s) {
  return item_of(neutral_value(s), false);
}

INLINE Item map(const Streams *s, Inputs in, Index i, Index n) {
  const Result value = map_value(s, in, i, n);
  const bool starts = is_head(s, in, i, n), goes_on = HAS_CARRY && i == 0 && !starts;
  return item_of(goes_on ? combine_values(s, carried_in(s, in), value) : value, starts);
}

INLINE Outputs emit(const Streams *s, Inputs in, Item item, Item before, bool is_exclusive, Index i,
                    Index n) {
  const Result earlier = HAS_CARRY && i == 0 ? carried_in(s, in) : result_of(before);
  const Result previous = is_head(s, in, i, n) ? neutral_value(s) : earlier;
  return emit_values(s, in, result_of(item), previous, is_exclusive, i, n);
}
