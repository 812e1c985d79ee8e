/* The form of warp/lanes.cl for NVIDIA's GPUs. See QUIRK_TAKES_INLINE_PTX. */

#if PTX || HAS_STAND_INS

#define DEFINE_SHUFFLE(name, instruction) \
  INLINE uint name(uint word, int argument) { \
    asm volatile(instruction : "+r"(word) : "r"(argument)); \
    return word; \
  }

DEFINE_SHUFFLE(ptx_shuffle, "shfl.sync.idx.b32 %0, %0, %1, 31, 0xffffffff;")
DEFINE_SHUFFLE(ptx_shuffle_up, "shfl.sync.up.b32 %0, %0, %1, 0, 0xffffffff;")
DEFINE_SHUFFLE(ptx_shuffle_xor, "shfl.sync.bfly.b32 %0, %0, %1, 31, 0xffffffff;")

INLINE uint ptx_ballot(uint holds) {
  uint lanes;
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; }"
               : "=r"(lanes)
               : "r"(holds));
  return lanes;
}

INLINE void ptx_sync(void) {
  asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");
}

#endif

#if PTX

#define WARP_ID ((int)((uint)get_local_id(0) / WARP))
#define LANE ((int)((uint)get_local_id(0) % WARP))
#define sync_warp ptx_sync
#define word_of_lane ptx_shuffle
#define word_from_below ptx_shuffle_up
#define word_across ptx_shuffle_xor
#define warp_ballot ptx_ballot

#elif HAS_STAND_INS

/* NVIDIA's driver has no sub-groups. These let warp/subgroups.cl run there, so it can be timed. */
#define get_sub_group_id() ((uint)get_local_id(0) / WARP)
#define get_sub_group_local_id() ((uint)get_local_id(0) % WARP)
#define sub_group_barrier(flags) ptx_sync()
#define sub_group_shuffle ptx_shuffle
#define sub_group_shuffle_xor ptx_shuffle_xor
#define sub_group_ballot(holds) ((uint4)(ptx_ballot(holds), 0, 0, 0))

#endif
