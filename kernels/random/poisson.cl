/* Poisson's distribution. Each element has a counter of its own, and takes a block of Philox for
   each try. The mean comes as the bits of the device's widest float. Expects nothing. */

#include "random/philox.cl"

#ifdef cl_khr_fp64
typedef double Rate;
#define RATE_OF_BITS(bits) as_double(bits)
#define UNIT_RATE(bits) unit_double(bits)
#else
typedef float Rate;
#define RATE_OF_BITS(bits) as_float((uint)(bits))
#define UNIT_RATE(bits) unit_float((uint)((bits) >> 32))
#endif

/* From this mean on, rejection holds, and is faster than adding up the probabilities. */
#define LEAST_REJECTION_MEAN 10

INLINE ulong poisson_by_inversion(ulong counter, Rate mean, ulong key) {
  for (uint attempt = 0;; attempt++) {
    Rate rest = UNIT_RATE(half_block(philox(counter, attempt, key), false)), chance = exp(-mean);
    /* Rounding can leave a sliver beyond the last probability, which is drawn again. */
    for (int count = 0; count < 8 * LEAST_REJECTION_MEAN; count++) {
      if (rest < chance) return count;
      rest -= chance;
      chance *= mean / (count + 1);
    }
  }
}

/* Gives the logarithm of the probability of `mean + gap`. Stirling's series cancels the large terms
   beforehand, so that it keeps its digits for any mean. */
INLINE Rate log_poisson(Rate mean, Rate gap) {
  const Rate count = mean + gap, inverse = 1 / count, square = inverse * inverse;
  if (count < LEAST_REJECTION_MEAN) return count * log(mean) - mean - lgamma(count + 1);
  return gap - count * log1p(gap / mean) - log(2 * M_PI_F * count) / 2 -
         inverse * (1 - square * (1 - square * 2 / 7) / 30) / 12;
}

/* This is the transformed rejection of Hoermann (1993). */
INLINE ulong poisson_by_rejection(ulong counter, Rate mean, ulong key) {
  const Rate b = 0.931f + 2.53f * sqrt(mean), a = 0.02483f * b - 0.059f;
  const Rate whole = floor(mean), fraction = mean - whole;
  for (uint attempt = 0;; attempt++) {
    const PhiloxBlock w = philox(counter, attempt, key);
    const Rate u = UNIT_RATE(half_block(w, false)) - 0.5f, v = UNIT_RATE(half_block(w, true));
    const Rate edge = 0.5f - fabs(u), step = floor((2 * a / edge + b) * u + fraction + 0.43f);
    if (edge >= 0.07f && v <= 0.9277f - 3.6224f / (b - 2)) return (long)whole + (long)step;
    if (step < -whole || (edge < 0.013f && v > edge)) continue;
    const Rate height = v * (1.1239f + 1.1328f / (b - 3.4f)) / (a / (edge * edge) + b);
    if (log(height) <= log_poisson(mean, step - fraction)) return (long)whole + (long)step;
  }
}

INLINE ulong random_poisson_ulong(ulong counter, ulong mean_bits, ulong key) {
  const Rate mean = RATE_OF_BITS(mean_bits);
  if (mean >= LEAST_REJECTION_MEAN) return poisson_by_rejection(counter, mean, key);
  return mean > 0 ? poisson_by_inversion(counter, mean, key) : 0;
}
