/* The macros that every generated kernel may use. Each integer setting of launch/tuning.lua is
   defined before this file, in capitals. A program with no settings gets these defaults. */

/* The work-group size, which is a power of two. */
#ifndef GROUP
#define GROUP 1
#endif

/* The lanes in a warp. See warp/lanes.cl. */
#ifndef WARP
#define WARP 1
#endif

/* Whether the compiler has __builtin_prefetch. See QUIRK_HAS_BUILTIN_PREFETCH. */
#ifndef HAS_PREFETCH
#define HAS_PREFETCH 0
#endif

/* Whether to use inline PTX assembly. See QUIRK_TAKES_INLINE_PTX. */
#ifndef PTX
#define PTX 0
#endif

/* A compiler that has several widths of sub-group is told which to use. */
#if SETS_WIDTH
#define WIDTH_ATTRIBUTE __attribute__((intel_reqd_sub_group_size(WARP)))
#else
#define WIDTH_ATTRIBUTE
#endif

/* The most registers for a work-item, or 0 for no limit. See QUIRK_LIMITS_REGISTERS. */
#ifndef REGISTERS
#define REGISTERS 0
#endif
#if REGISTERS > 0
#define GROUP_ATTRIBUTE
#else
#define GROUP_ATTRIBUTE __attribute__((reqd_work_group_size(GROUP, 1, 1)))
#endif

#define INLINE static inline __attribute__((always_inline))
#define KERNEL kernel WIDTH_ATTRIBUTE GROUP_ATTRIBUTE void
#define FOR_UNROLLED _Pragma("unroll") for

#define FOR_ROLLED _Pragma("unroll 1") for

/* common/vectors.cl makes this a hint to the compiler. */
#define LIKELY(condition) (condition)

/* These let one text serve scalars and vectors; common/vectors.cl has their vector forms. */
#define CAST_(T, x) ((T)(x))
#define RINT_(x) ((__typeof__(x))__builtin_rint(x))
#define ANY_(holds) (holds)

/* To a CPU's compiler a warp operation is a barrier, and a loop of those is slow to build unrolled.
 */
#if IS_GPU
#define FOR_UNROLLED_ON_GPU FOR_UNROLLED
#else
#define FOR_UNROLLED_ON_GPU FOR_ROLLED
#endif

/* Calls a function that gives NaN for NaN. See QUIRK_MISCOMPILES_EXTREME_CONSTANTS. */
#define UNLESS_NAN(function, x) ((x) != (x) ? (x) : function(x))

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define CEIL_DIV(count, size) (((count) + (size)-1) / (size))
