/* The warp layer, on which every GPU algorithm is written once. A warp is WARP work-items, and a
   lane is a work-item's number in its warp. The layer has three forms:
     PTX         NVIDIA's warps, in warp/ptx.cl
     SUBGROUPS   OpenCL's sub-groups, in warp/subgroups.cl
     neither     neighbouring work-items, which meet at barriers, in warp/barriers.cl

   Each form defines:
     WARP_ID, LANE                which warp of its work-group this is, and which lane
     sync_warp()                  a barrier for the warp's use of local memory
     HAS_SHUFFLE                  whether lanes can read each other's registers, with these three:
       word_of_lane(word, lane), word_from_below(word, distance), word_across(word, bits)
     HAS_BALLOT                   whether there is warp_ballot(holds), which has a bit for each lane

   warp/match.cl, warp/scan.cl and warp/team.cl build on these, and use local memory where a form
   has no shuffle or ballot.

   Every work-item of the work-group must make each call, since it may be a barrier for them all.
   Only where INDEPENDENT_WARPS is set may one warp make a call that another does not.

   Expects the settings that launch/warps.lua describes. */

#define WARPS (GROUP / WARP)

#if WARP > 32
typedef ulong LaneMask;
#else
typedef uint LaneMask;
#endif

#include "warp/ptx.cl"
#include "warp/subgroups.cl"
#include "warp/barriers.cl"

/* Code that depends on the order of work-items uses this in place of get_local_id(0), because
   OpenCL does not say which of them make up a sub-group. */
#if SUBGROUPS
#define LOCAL_ID (WARP_ID * WARP + LANE)
#else
#define LOCAL_ID ((int)get_local_id(0))
#endif

/* Replaces the variable `value`, of any type, with another lane's. It passes as 32-bit words. */
#define SHUFFLE(T, value, shuffle_word, argument) \
  { \
    union { \
      T whole; \
      uint words[CEIL_DIV(sizeof(T), 4)]; \
    } parts; \
    parts.whole = (value); \
    FOR_UNROLLED (int w = 0; w < CEIL_DIV(sizeof(T), 4); w++) \
      parts.words[w] = shuffle_word(parts.words[w], argument); \
    (value) = parts.whole; \
  }

/* Through local memory, a work-item combines this many values between two barriers. */
#define FAN_IN 8

/* Reads local memory that is overwritten after the next barrier. See QUIRK_REREADS_LOCAL_MEMORY. */
#if IS_GPU
#define READ_ONCE(T, place) (place)
#else
#define READ_ONCE(T, place) (*(volatile local T *)&(place))
#endif
