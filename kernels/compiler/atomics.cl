/* The atomic operations that OpenCL lacks, as loops round a compare-and-swap. A program expands
   LOOPING_ATOMICS for each address space and type T, whose bits are a U. */

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

/* The first try guesses 0, because a plain read would race with the other work-items. */
#define LOOPING_ATOMIC(name, SPACE, T, U, swap, updated, parameters) \
  INLINE T looping_##name##_##SPACE##_##T parameters { \
    U guess, seen = 0; \
    do { \
      guess = seen; \
      const T old = as_##T(guess); \
      seen = swap((volatile SPACE U *)place, guess, as_##U((T)(updated))); \
    } while (seen != guess); \
    return as_##T(seen); \
  }

#define LOOPING_ATOMICS(SPACE, T, U, swap) \
  LOOPING_ATOMIC(add, SPACE, T, U, swap, old + value, (SPACE T * place, T value)) \
  LOOPING_ATOMIC(min, SPACE, T, U, swap, value < old ? value : old, (SPACE T * place, T value)) \
  LOOPING_ATOMIC(max, SPACE, T, U, swap, old < value ? value : old, (SPACE T * place, T value)) \
  LOOPING_ATOMIC(exchange, SPACE, T, U, swap, value, (SPACE T * place, T value)) \
  LOOPING_ATOMIC(compare_exchange, SPACE, T, U, swap, old == expected ? value : old, \
                 (SPACE T * place, T expected, T value))
