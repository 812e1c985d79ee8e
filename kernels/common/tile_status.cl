/* Words through which running groups tell each other of their progress. Each holds a value with
   its own tag, so no fence is needed. Expects Word, of 32 or 64 bits, and WORD_BITS.

   OpenCL does not promise that another group ever runs. So a reader gives up after SPINS tries,
   and works the value out itself. */

#ifndef SPINS
#define SPINS 16
#endif

#if PTX
#define peek(word) (*(volatile global Word *)(word))
#define publish(word, value) (peek(word) = (value))
#elif WORD_BITS == 32
#define peek(word) atomic_add(word, 0)
#define publish(word, value) atomic_xchg(word, value)
#else
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define peek(word) atom_add(word, 0UL)
#define publish(word, value) atom_xchg(word, value)
#endif
