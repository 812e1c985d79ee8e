/* The facts of float and double, for the other files of this folder.

   Those replace OpenCL's math functions where OWN_MATH is 1, since CPU drivers compute many of them
   one element at a time, or slowly on vectors. They keep OpenCL's error bounds and special values.
   Each is written once for all types, and its `#include` line names one, such as float16. Then
   codegen/source.lua writes out these words:
     realN    the type itself                     real     the type of one lane
     wholeN   signed integers of the same size    bitsN    unsigned ones
   Another name that ends in N, such as doubleN, gets the number of lanes.

   The polynomials are Chebyshev fits on the ranges that their comments give. */

#include "common/prelude.cl"

#if OWN_MATH && defined cl_khr_fp64
#define HAS_OWN_MATH 1
#define MATH(name, T) name##_##T
#else
#define HAS_OWN_MATH 0
#define MATH(name, T) name
#endif

#define IS_DOUBLE_float 0
#define IS_DOUBLE_double 1

/* Picks the first value for float, and the second for double. */
#define PICK_float(narrow, wide) ((float)(narrow))
#define PICK_double(narrow, wide) ((double)(wide))

#define WIDTH_float 32
#define WIDTH_double 64
#define FRACTION_BITS_float 23
#define FRACTION_BITS_double 52
#define BIAS_float 127
#define BIAS_double 1023
#define LEAST_NORMAL_float FLT_MIN
#define LEAST_NORMAL_double DBL_MIN

/* Adding this to a small number rounds it to an integer, which is then the sum's lowest bits. */
#define SHIFTER_float 0x1.8p23f
#define SHIFTER_double 0x1.8p52

#define COUNT_OF_TERMS(terms) ((int)(sizeof(terms) / sizeof *(terms)))
