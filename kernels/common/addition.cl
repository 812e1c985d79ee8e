/* Makes addition the operation of warp/scan.cl, for kernels that scan counts. Expects Item. */

INLINE Item neutral(const Args *args) {
  return 0;
}

INLINE Item combine(const Args *args, Item a, Item b) {
  return a + b;
}
