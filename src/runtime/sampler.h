/* Samplers. */
#ifndef LUNACL_SAMPLER_H
#define LUNACL_SAMPLER_H

#include "runtime/context.h"

typedef struct {
  cl_sampler handle;
  Context *context;
  bool is_linear;
} Sampler;

Sampler *sampler_test(lua_State *L, int index);

/* Pushes a sampler for a handle, which is retained. Its context is left beneath it on the stack. */
void sampler_push_handle(lua_State *L, cl_sampler handle);

void sampler_open(lua_State *L);

#endif
