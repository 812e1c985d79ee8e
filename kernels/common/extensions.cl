/* The first lines of every generated program. */

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#if __OPENCL_VERSION__ < 120 || (defined __OPENCL_C_VERSION__ && __OPENCL_C_VERSION__ < 120)
#define static
#undef popcount
#define popcount(x) count_bits((ulong)(x) & ~0UL >> (64 - 8 * sizeof(x)))
int count_bits(ulong bits) {
  int count = 0;
  for (; bits; bits &= bits - 1) count++;
  return count;
}
#endif

/* Each operation rounds, so that a result has the same bits fused or not. */
#pragma OPENCL FP_CONTRACT OFF
