/* What every generated kernel may use. */

#ifndef GROUP
#define GROUP 1 /* work-items in a group: a power of two */
#endif
#ifndef HINTS
#define HINTS 0 /* whether the compiler has __builtin_prefetch */
#endif
#ifndef PTX
#define PTX 0 /* whether the compiler takes NVIDIA's inline assembly */
#endif

#define INLINE static inline __attribute__((always_inline))
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define FOR_UNROLLED(...) _Pragma("unroll") for (__VA_ARGS__)

/* For loops that hold barriers in the portable form, which compile slowly when unrolled. */
#if PTX
#define FOR_UNROLLED_ON_PTX FOR_UNROLLED
#else
#define FOR_UNROLLED_ON_PTX(...) _Pragma("unroll 1") for (__VA_ARGS__)
#endif

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define PIECES(count, size) (((count) + (size)-1) / (size))
