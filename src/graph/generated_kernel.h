/* A kernel that lunacl generated. Its first parameters are the buffers and the struct of a
   schedule's step. A plan's kernel then has its own, which a launch gives by name. Contexts cache
   generated kernels, so one holds no reference to its context. */
#ifndef LUNACL_GENERATED_KERNEL_H
#define LUNACL_GENERATED_KERNEL_H

#include "graph/array.h"

enum { MAX_OWN_PARAMETERS = 12 };

typedef struct {
  Runtime *runtime;
  cl_kernel handle;
  size_t group; /* The work-items in a work-group. */
  char label[NAME_CAPACITY];
  Speed speed;
  int own_parameter_count;
  char own_parameters[MAX_OWN_PARAMETERS][NAME_CAPACITY];
} GeneratedKernel;

/* The argument for one of a kernel's own parameters: scratch memory, or else a long. */
typedef struct {
  Storage *storage;
  cl_long number;
} OwnArgument;

typedef struct {
  GeneratedKernel *kernel;
  size_t groups;
  const OwnArgument *arguments;
} KernelLaunch;

GeneratedKernel *generated_kernel_check(lua_State *L, int index);

/* Reads a table of `kernel`, `groups` and `arguments`, which must outlive the result. */
KernelLaunch kernel_launch_read(lua_State *L, int index, OwnArgument arguments[MAX_OWN_PARAMETERS]);

void generated_kernel_open(lua_State *L);

#endif
