/* The status words of a look-back, through which a running work-group tells later ones what it
   knows of its tile. A word has 32 bits, which every device writes whole. It holds a value, or a
   part of one, together with a tag that says what the value is, so no fence is needed.

   OpenCL does not promise that another work-group makes progress. So a reader must give up after
   SPINS tries, and compute the value itself. Expects SPINS and PLAIN_POLLS. */

INLINE void store_status(global uint *address, uint status) {
  atomic_xchg(address, status);
}

/* A plain load is much cheaper than an atomic one, but only PTX promises that it will ever see a
   store. So after each PLAIN_POLLS tries comes an atomic one, and the last try is atomic too. */
INLINE uint load_status(global uint *address, int tries_left) {
  if (!PTX && (uint)(tries_left - 1) % (PLAIN_POLLS + 1) == 0) return atomic_or(address, 0);
  return *(volatile global uint *)address;
}
