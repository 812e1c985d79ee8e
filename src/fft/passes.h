/* What Lua sees of VkFFT: a plan as a list of passes, and the launch of one pass. */
#ifndef LUNACL_FFT_PASSES_H
#define LUNACL_FFT_PASSES_H

#include <lua.h>

void fft_open(lua_State *L);

#endif
