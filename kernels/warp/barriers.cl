/* The form of warp/lanes.cl for any device. It does not matter what the hardware runs together. */

#if !PTX && !SUBGROUPS

/* These divide in 32 bits. See QUIRK_MISCOMPILES_DIVIDED_LOCAL_ID. */
#define WARP_ID ((int)((uint)get_local_id(0) / WARP))
#define LANE ((int)((uint)get_local_id(0) % WARP))
#define sync_warp() barrier(CLK_LOCAL_MEM_FENCE)

#endif
