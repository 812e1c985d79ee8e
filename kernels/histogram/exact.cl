/* Exact sums of floats in bins, on a GPU; primitives/exact_sums.lua says what the limbs are. The
   inputs are the bin, which is left out if negative, and the value. A work-group takes one chunk.

   If the bins are few, a work-group keeps a `window` of each one's limbs in local memory: those of
   the largest values that it sees first. The sums are exact, so that choice cannot change them.
   Expects LOCAL_LIMBS. */

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

/* Three more limbs count the infinities and the NaNs. */
enum { FINITE_LIMBS = 32, INFINITY_LIMB = 32, MINUS_INFINITY_LIMB, NAN_LIMB };

typedef struct {
  int limb, addend;
} Part;

INLINE Part part_of(float value) {
  const int bits = as_int(value), exponent = bits >> 23 & 255, fraction = bits & 0x7fffff;
  const int place = max(exponent, 1), size = (fraction | (exponent > 0) << 23) << place % 8;
  const Part finite = {place / 8, bits < 0 ? -size : size};
  const Part other = {fraction != 0 ? NAN_LIMB : bits < 0 ? MINUS_INFINITY_LIMB : INFINITY_LIMB, 1};
  return exponent < 255 ? finite : other;
}

typedef struct {
  global long *limbs; /* These are [limb][copy][bin]. */
  Index bins, copies;
  int lowest, window;
} Binning;

INLINE global long *limb_at(Binning b, int limb, Index bin) {
  return b.limbs + ((long)limb * b.copies + (get_global_id(0) & (b.copies - 1))) * b.bins + bin;
}

/* A limb in local memory is two words, since atomic additions of 64 bits are slow there. */
INLINE void count_element(local uint *words, Inputs in, Binning b) {
  const Part part = part_of(in.in2);
  if (in.in1 < 0 || part.addend == 0) return;
  if ((uint)(part.limb - b.lowest) >= b.window) {
    atom_add(limb_at(b, part.limb, in.in1), (long)part.addend);
    return;
  }
  local uint *low = words + (part.limb - b.lowest) * (int)b.bins + (int)in.in1;
  const uint before = atomic_add(low, (uint)part.addend);
  const int carry = (before + (uint)part.addend < before) - (part.addend < 0);
  if (carry != 0) atomic_add(low + LOCAL_LIMBS, (uint)carry);
}

#include "histogram/count_range.cl"

/* `chunk_size` must be a multiple of PACK. */
KERNEL lunacl_add(PLAN_PARAMETERS, global long *limbs, long bins, long copies, long window,
                  long chunk_size) {
  local uint words[2 * LOCAL_LIMBS];
  local int highest;
  const Args args = ARGS;
  const Index first = get_group_id(0) * chunk_size, end = LESSER(first + chunk_size, args.size);
  const int used = window * bins;
  for (int k = get_local_id(0); k < used; k += GROUP) words[k] = words[LOCAL_LIMBS + k] = 0;
  if (get_local_id(0) == 0) highest = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const Part sample =
      part_of(load(&args, seek(&args, LESSER(first + get_local_id(0), end - 1)), 0).in2);
  atomic_max(&highest, sample.limb < FINITE_LIMBS ? sample.limb : 0);
  barrier(CLK_LOCAL_MEM_FENCE);
  const Binning b = {limbs, bins, copies, max(highest + 1 - (int)window, 0), window};
  count_range(&args, first, end, words, b);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int k = get_local_id(0); k < used; k += GROUP) {
    const long total = (ulong)words[LOCAL_LIMBS + k] << 32 | words[k];
    if (total != 0) atom_add(limb_at(b, b.lowest + k / (int)bins, k % (int)bins), total);
  }
}
