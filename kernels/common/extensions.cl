/* The first lines of every generated program. They enable float64, stand in for what OpenCL C 1.1
   lacks, and convert to and from float16. Expects nothing. */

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

/* A float16 is held as its bits, so that no extension is needed. */
static inline float lunacl_from_half(ushort bits) {
  return vload_half(0, (const half *)&bits);
}

static inline ushort lunacl_half_of_float(float value) {
  ushort bits;
  vstore_half_rte(value, 0, (half *)&bits);
  return bits;
}

#ifdef cl_khr_fp64
/* Goes through a float that is rounded to odd, so that the two roundings act as one. */
static inline ushort lunacl_half_of_double(double value) {
  const float near = value;
  const uint truncated = as_uint(near) - (fabs((double)near) > fabs(value));
  return lunacl_half_of_float(value != value ? near : as_float(truncated | (near != value)));
}
#endif

/* Every operation rounds, so a result has the same bits whether or not its kernels were fused. */
#pragma OPENCL FP_CONTRACT OFF
