/* This is <lunacl/complex.h>. A complex number is a float2 or a double2. program/headers.lua puts
   lunacl_ before each name. */

#ifndef HAS_COMPLEX_H
#define HAS_COMPLEX_H

#include "common/complex.cl"

COMPLEX_FUNCTIONS(float2, float, FLT_MAX)
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
COMPLEX_FUNCTIONS(double2, double, DBL_MAX)
#endif

#endif
