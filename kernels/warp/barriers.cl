/* The form of warp/lanes.cl for any device. It does not matter what the hardware runs together. */

#if !PTX && !SUBGROUPS

#define WARP_ID ((int)(get_local_id(0) / WARP))
#define LANE ((int)(get_local_id(0) % WARP))
#define sync_warp() barrier(CLK_LOCAL_MEM_FENCE)

#endif
