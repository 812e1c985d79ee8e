/* A cursor is a position in the launch's shape, with one index for each axis. The core has already
   merged the axes that it could. A run is a range of elements along the last axis. A pack is PACK
   neighbouring elements, which one vector access loads or stores.

   For each signature, codegen/loader.lua defines the names below. This file needs the first two
   lines, and the kernels use them all.
     Index, AXES, PACK            the type of indices, the number of axes, and the size of a pack
     Args                         a struct of the launch's shape, arrays and scalars
     PLAN_PARAMETERS, ARGS        a kernel's first parameters, and an Args made from them
     Inputs, Outputs              structs of the values of one element
     IS_CROSSED                   whether there are several axes, and an array strided on the last
     HAS_DRAWS                    whether random numbers are drawn
     load(args, c, k)             returns the Inputs k elements after the cursor, within its run
     store(args, c, k, out)       stores that element's Outputs
     load_pack(args, c, in)       loads the pack at the cursor, which is at a multiple of PACK
     store_pack(args, c, out)     stores that pack
     HAS_VECTORS                  whether the plan asked for the next two, which need a CPU
     InputVectors                 a struct of the values of 16 elements, in vectors
     load_vector(args, c, n, in)  loads n elements of the run; the other lanes are of no use
     fetch_early(args, c)         prefetches the inputs' cache lines at the cursor

   A pack never crosses the end of a run or a row, but the very last pack may be incomplete. */

#include "common/indices.cl"

typedef struct {
  Index at[AXES];
} Cursor;

/* Prefetches a cache line. See QUIRK_TAKES_INLINE_PTX and QUIRK_HAS_BUILTIN_PREFETCH. */
INLINE void fetch_line(global const void *address) {
#if PTX
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#elif HAS_PREFETCH
  __builtin_prefetch((const void *)(size_t)address);
#endif
}

/* Returns the cursor of a flat, row-major index. */
INLINE Cursor seek(const Args *args, Index index) {
  Cursor c;
  FOR_UNROLLED (int axis = AXES - 1; axis > 0; axis--) {
    const Index outer = quotient(index, args->extent[axis]);
    c.at[axis] = index - outer * args->extent[axis];
    index = outer;
  }
  c.at[0] = index;
  return c;
}

/* Returns how many of the next `count` elements are in the cursor's run. */
INLINE Index run_length(const Args *args, Cursor c, Index count) {
  return AXES == 1 ? count : LESSER(count, args->extent[AXES - 1] - c.at[AXES - 1]);
}

/* Moves the cursor on with no division. `count` must not exceed the length of its run. */
INLINE void advance(const Args *args, Cursor *c, Index count) {
  c->at[AXES - 1] += count;
  FOR_UNROLLED (int axis = AXES - 1; axis > 0; axis--) {
    if (c->at[axis] == args->extent[axis]) {
      c->at[axis] = 0;
      c->at[axis - 1]++;
    }
  }
}
