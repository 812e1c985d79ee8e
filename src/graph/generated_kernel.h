/* A kernel that lunacl generated, and its launch on a plan.

   The code generator lists the kernel's parameters, and this binds them in that order. First come
   those whose values a plan has, and then the kernel's own, which a launch gives by name. Contexts
   cache generated kernels, so one holds no reference to its context. */
#ifndef LUNACL_GENERATED_KERNEL_H
#define LUNACL_GENERATED_KERNEL_H

#include "graph/plan.h"

enum { MAX_OWN_PARAMETERS = 12 };

/* The values of a plan that a kernel can take; see lua/lunacl/codegen/parameters.lua. */
typedef enum {
  PLAN_SIZE,
  PLAN_EXTENT,
  PLAN_DATA,
  PLAN_OFFSET,
  PLAN_STRIDE,
  PLAN_SCALAR,
  PLAN_LAYOUT_BUFFER
} PlanValue;

typedef struct {
  PlanValue value;
  int index;        /* Which of the plan's arrays or scalars it belongs to. */
  int axis;         /* Only an extent or a stride has one. */
  bool is_buffered; /* It goes into the layout buffer, and is no argument. */
} PlanParameter;

typedef struct {
  Runtime *runtime;
  cl_kernel handle;
  size_t group; /* The work-items in a work-group. */
  size_t tile;  /* The elements that a work-group covers. */
  char label[NAME_CAPACITY];
  Speed speed;
  PlanParameter *plan_parameters;
  int plan_parameter_count, own_parameter_count;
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
  OwnArgument arguments[MAX_OWN_PARAMETERS];
} KernelLaunch;

GeneratedKernel *generated_kernel_check(lua_State *L, int index);

/* Reads a table of `kernel`, `groups` and `arguments`, which must outlive the result. */
void kernel_launch_read(lua_State *L, int index, KernelLaunch *result);

/* Finalizers may run, but it never raises. If it fails, the plan's outputs are unchanged. */
cl_int generated_kernel_launch(lua_State *L, const KernelLaunch *given, Plan *plan);

/* Gives true for success, and false if smaller work-groups might succeed. Otherwise raises. */
bool generated_kernel_has_run(lua_State *L, const GeneratedKernel *kernel, cl_int status);

void generated_kernel_open(lua_State *L);

#endif
