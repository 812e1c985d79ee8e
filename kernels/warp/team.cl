/* Reductions across a team, which is TEAM neighbouring work-items that share a row on a GPU.

   REDUCE_TEAM(T, value, shared, combined) gives the variable `value` of each member the team's
   aggregate. `combined` is an expression in `a` and `b`, whose order must not matter. `shared` is a
   local array of SHARED_ITEMS that nothing else uses. Every work-item of the group must get there.

   Expects TEAM, a power of two that is at most GROUP. */

#include "warp/lanes.cl"

#define COMBINE_INTO(T, value, other, combined) \
  { \
    const T a = (value), b = (other); \
    (value) = (combined); \
  }

#if HAS_SHUFFLE

#define SHUFFLED LESSER(TEAM, WARP)
#define REDUCE_BY_SHUFFLES(T, value, combined) \
  FOR_UNROLLED_ON_GPU(int distance = SHUFFLED / 2; distance > 0; distance /= 2) { \
    T other = (value); \
    SHUFFLE(T, other, word_across, distance) \
    COMBINE_INTO(T, value, other, combined) \
  }

#else

#define SHUFFLED 1
#define REDUCE_BY_SHUFFLES(T, value, combined)

#endif

/* Each round has its own part of the array, which is at most an eighth of the last one's. */
#define SHARED_ITEMS (GROUP / SHUFFLED * 5 / 4 + 1)

/* Before a round, each `span` members hold the same value. */
#define REDUCE_TEAM(T, value, shared, combined) \
  REDUCE_BY_SHUFFLES(T, value, combined) \
  FOR_UNROLLED (uint span = SHUFFLED, first = 0; span < TEAM; \
                first += GROUP / span, span *= FAN_IN) { \
    const uint place = (uint)LOCAL_ID / span, count = LESSER(FAN_IN, TEAM / span); \
    if ((uint)LOCAL_ID % span == 0) (shared)[first + place] = (value); \
    if (span * count <= WARP) \
      sync_warp(); \
    else \
      barrier(CLK_LOCAL_MEM_FENCE); \
    (value) = (shared)[first + place / count * count]; \
    FOR_UNROLLED (uint k = 1; k < FAN_IN; k++) \
      if (k < count) COMBINE_INTO(T, value, (shared)[first + place / count * count + k], combined) \
  }
