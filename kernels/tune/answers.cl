/* The formulas from which cli/tuning_jobs.lua makes inputs, and knows the right answers. They are
   plain enough for any driver, and share no code with the kernels that they check. Expects WIDTH
   and INNER. */

uint hash(uint i) {
  i = (i ^ i >> 16) * 0x45d9f3bU + 1;
  i = (i ^ i >> 16) * 0x45d9f3bU;
  return i ^ i >> 16;
}

/* The sum of a range of these is the difference of two hashes. */
uint gap(uint i) {
  return hash(i + 1) - hash(i);
}

/* This is a permutation of 0 to n - 1. Each step permutes the numbers below a power of two. */
uint shuffled(uint i, uint n) {
  const uint bits = 32 - clz(n), mask = (1U << bits) - 1;
  do {
    for (int round = 0; round < 3; round++) i = ((i ^ i >> bits / 2) * 0x45d9f3bU + 1) & mask;
  } while (i >= n);
  return i;
}

/* These n keys rise with i, and all their digits look random. */
uint rising_key(uint i, uint n) {
  return i * (UINT_MAX / n) + hash(i) % (UINT_MAX / n);
}

/* Of each two neighbours, one is odd. */
uint odd_or_even(uint i) {
  return i << 1 | ((hash(i / 2) ^ i) & 1);
}

/* Sums of these are exact. */
float small(uint i) {
  return hash(i) % 16;
}

float product_at(uint i) {
  float total = 0;
  for (uint k = 0; k < INNER; k++)
    total += small(i / WIDTH * INNER + k) * small(k * WIDTH + i % WIDTH);
  return total;
}

bool is_on_border(uint i, uint count) {
  return i < WIDTH || i >= count - WIDTH || i % WIDTH == 0 || i % WIDTH == WIDTH - 1;
}

float box_sum_at(uint i) {
  float total = 0;
  for (uint k = 0; k < 9; k++) total += small(i + (k / 3 - 1) * WIDTH + k % 3 - 1);
  return total;
}
