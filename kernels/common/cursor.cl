/* A place in the launch's shape, whose axes the core has merged where it could.

   The generated loader defines, for one signature:
     Args, PLAN_PARAMETERS, ARGS  the arrays and scalars; a kernel's first parameters
     IS_CROSSED                           whether, with two axes or more, an array is strided
     HAS_DRAWS                            whether random numbers are drawn
     load(args, c, k), store(args, c, k, out)   the element k places on, within the cursor's run
     load_pack(args, c, in), store_pack      PACK elements from a multiple of PACK, in one access
     fetch_early(args, c)                    asks for the cache lines at the cursor
   A pack never crosses a run or a row, but the last of all may be cut short. */

typedef struct {
  Index at[AXES];
} Cursor;

INLINE void fetch_line(global const void *address) {
#if PTX
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#elif HINTS
  __builtin_prefetch((const void *)(size_t)address);
#endif
}

/* Of numbers that are not negative, which divide faster as unsigned. */
INLINE Index quotient(Index a, Index b) {
  return sizeof(Index) == 4 ? (uint)a / (uint)b : (ulong)a / (ulong)b;
}

INLINE Cursor seek(const Args *args, Index place) {
  Cursor c;
  FOR_UNROLLED (int axis = AXES - 1; axis > 0; axis--) {
    const Index outer = quotient(place, args->extent[axis]);
    c.at[axis] = place - outer * args->extent[axis];
    place = outer;
  }
  c.at[0] = place;
  return c;
}

/* How many of the next `count` elements lie along the last axis. */
INLINE Index run_length(const Args *args, Cursor c, Index count) {
  return AXES == 1 ? count : LESSER(count, args->extent[AXES - 1] - c.at[AXES - 1]);
}

/* Moves on by at most the run's length, with no division. */
INLINE void advance(const Args *args, Cursor *c, Index count) {
  c->at[AXES - 1] += count;
  FOR_UNROLLED (int axis = AXES - 1; axis > 0; axis--) {
    if (c->at[axis] == args->extent[axis]) {
      c->at[axis] = 0;
      c->at[axis - 1]++;
    }
  }
}
