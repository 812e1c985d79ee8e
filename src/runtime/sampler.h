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

void sampler_open(lua_State *L);

#endif
