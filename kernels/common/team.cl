/* Reductions across a team, which is TEAM neighbouring work-items that share a row on a GPU.

   REDUCE_TEAM(T, value, shared, combined) gives the variable `value` of each member the team's
   aggregate. `combined` is an expression in `a` and `b`, whose order must not matter. `shared` is a
   local array of SHARED_ITEMS that nothing else uses. Every work-item of the group must get there.

   Expects TEAM, a power of two that is at most GROUP. */

#define COMBINE_INTO(T, value, other, combined) \
  { \
    const T a = (value), b = (other); \
    (value) = (combined); \
  }

#if PTX

#define SHARED_ITEMS (GROUP / 32)

/* The members of a warp exchange registers, as 32-bit words. See QUIRK_TAKES_INLINE_PTX. A team of
   several warps is the whole work-group. */
#define REDUCE_TEAM(T, value, shared, combined) \
  FOR_UNROLLED (int distance = LESSER(TEAM, 32) / 2; distance > 0; distance /= 2) { \
    union { \
      T item; \
      uint words[CEIL_DIV(sizeof(T), 4)]; \
    } other; \
    other.item = (value); \
    FOR_UNROLLED (int w = 0; w < CEIL_DIV(sizeof(T), 4); w++) \
      asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, 0xffffffff;" \
                   : "+r"(other.words[w]) \
                   : "r"(distance)); \
    COMBINE_INTO(T, value, other.item, combined) \
  } \
  if (TEAM > 32) { \
    if (get_local_id(0) % 32 == 0) (shared)[get_local_id(0) / 32] = (value); \
    barrier(CLK_LOCAL_MEM_FENCE); \
    (value) = (shared)[0]; \
    FOR_UNROLLED (int warp = 1; warp < SHARED_ITEMS; warp++) \
      COMBINE_INTO(T, value, (shared)[warp], combined) \
  }

#else

#define SHARED_ITEMS GROUP

/* Each round halves the members that hold a part of the aggregate. */
#define REDUCE_TEAM(T, value, shared, combined) \
  (shared)[get_local_id(0)] = (value); \
  FOR_ROLLED (int distance = TEAM / 2; distance > 0; distance /= 2) { \
    barrier(CLK_LOCAL_MEM_FENCE); \
    if (get_local_id(0) % TEAM < distance) \
      COMBINE_INTO(T, (shared)[get_local_id(0)], (shared)[get_local_id(0) + distance], combined) \
  } \
  barrier(CLK_LOCAL_MEM_FENCE); \
  (value) = (shared)[get_local_id(0) / TEAM * TEAM];

#endif
