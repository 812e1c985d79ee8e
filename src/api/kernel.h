/* A user's kernel, with the parameters that it declares and the arguments they hold. */
#ifndef LUNACL_KERNEL_H
#define LUNACL_KERNEL_H

#include "graph/array.h"

typedef enum { BY_VALUE, GLOBAL_POINTER, LOCAL_POINTER, IMAGE, SAMPLER, UNDECLARED } Passing;

typedef struct {
  char name[NAME_CAPACITY];
  char type[TYPE_NAME_CAPACITY]; /* as declared, less any star */
  const DType *dtype;            /* NULL for void or a typedef */
  Passing declared, passing;     /* an undeclared parameter takes its argument's */
  bool is_const;

  bool is_set;
  Array memory;    /* of a pointer; it has no storage for nil */
  bool sets_queue; /* an array, or a buffer that was given its queue */
  bool is_array;
  size_t local_size;
  cl_sampler sampler;
  bool is_linear, has_integers; /* of a sampler, and of an image */
  Storage *contiguous_copy; /* during a launch: a contiguous copy of a view that cannot be passed */
  cl_mem sub_buffer;        /* during a launch */
} Parameter;

typedef struct {
  cl_kernel handle;
  DefaultQueue default_queue;
  char name[NAME_CAPACITY];
  int count;
  Parameter *parameters;
  Speed speed;
} Kernel;

/* Its fields and methods are in kernel_object.c. */
extern const Kind kernel_kind;

/* A driver may put this before a kernel's name. See QUIRK_RENAMES_BUILTINS. */
#define BUILTIN_PREFIX "_cl_"

/* Lets go of the parameter's argument. */
void parameter_clear(Parameter *parameter);

Kernel *kernel_check(lua_State *L, int index);

/* Pushes a kernel for a handle, which is retained. The Lua layer declares its parameters. */
void kernel_push_handle(lua_State *L, cl_kernel handle, const DefaultQueue *default_queue);

void kernel_open(lua_State *L);

#endif
