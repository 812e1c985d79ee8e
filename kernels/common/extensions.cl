/* The first lines of every generated program. */

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

/* Each operation rounds, so that a result has the same bits fused or not. */
#pragma OPENCL FP_CONTRACT OFF
