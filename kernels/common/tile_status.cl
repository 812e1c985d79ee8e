/* The status words of a look-back, through which a running work-group tells later ones
   what it knows of its tile. A word holds a value together with a tag that says what the value is.
   It is read and written in one access, so no fence is needed.

   OpenCL does not promise that another work-group makes progress. So a reader must give up after
   SPINS tries, and compute the value itself.

   Expects Status, an unsigned type, and STATUS_BITS, its width of 32 or 64. */

#if PTX
#define load_status(address) (*(volatile global Status *)(address))
#define store_status(address, value) (load_status(address) = (value))
#elif STATUS_BITS == 32
#define load_status(address) atomic_add(address, 0)
#define store_status(address, value) atomic_xchg(address, value)
#else
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define load_status(address) atom_add(address, 0UL)
#define store_status(address, value) atom_xchg(address, value)
#endif
