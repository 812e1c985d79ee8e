/* The form of warp/lanes.cl for OpenCL's sub-groups. The host checks that the built kernel's
   sub-groups are WARP wide. */

#if SUBGROUPS

#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif

#define WARP_ID ((int)get_sub_group_id())
#define LANE ((int)get_sub_group_local_id())
#define sync_warp() sub_group_barrier(CLK_LOCAL_MEM_FENCE)

#if HAS_INTEL_SHUFFLE
#define word_of_lane(word, lane) intel_sub_group_shuffle(word, (uint)(lane))
#define word_across(word, bits) intel_sub_group_shuffle_xor(word, (uint)(bits))
#define word_from_below(word, distance) intel_sub_group_shuffle_up(word, word, (uint)(distance))
#else
#define word_of_lane(word, lane) sub_group_shuffle(word, (uint)(lane))
#define word_across(word, bits) sub_group_shuffle_xor(word, (uint)(bits))
#define word_from_below(word, distance) word_of_lane(word, (LANE - (distance)) & (WARP - 1))
#endif

#if HAS_BALLOT
INLINE LaneMask warp_ballot(uint holds) {
  const uint4 words = sub_group_ballot(holds != 0);
  return WARP > 32 ? upsample(words.y, words.x) : words.x;
}
#endif

#endif
