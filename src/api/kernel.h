/* A user's kernel, with the parameters that it declares and the arguments they hold. */
#ifndef LUNACL_KERNEL_H
#define LUNACL_KERNEL_H

#include "graph/array.h"

typedef enum { BY_VALUE, GLOBAL_POINTER, LOCAL_POINTER, IMAGE, SAMPLER, UNDECLARED } Passing;

typedef struct {
  char name[NAME_CAPACITY];
  char type[TYPE_NAME_CAPACITY]; /* As declared, without any star. */
  const DType *dtype;            /* It is NULL for void, a struct, or a pointer's typedef. */
  bool is_typedef;
  Passing declared, passing;  /* With no declaration, the argument decides `passing`. */
  bool is_const, is_constant; /* The second means the address space. */

  bool is_set;
  Array memory;    /* A pointer's argument. It has no storage for nil. */
  bool sets_queue; /* The argument is an array, or a buffer that was given a queue. */
  bool is_array;
  void *value; /* The bytes of a value, which a clone needs. */
  size_t value_size, local_size;
  cl_sampler sampler;
  bool is_linear, has_integers; /* These describe a sampler and an image. */
  Storage *contiguous_copy;     /* During a launch, it replaces a view that cannot be passed. */
  cl_mem sub_buffer;            /* During a launch, it passes a view that has an offset. */
} Parameter;

typedef struct {
  cl_kernel handle;
  cl_program program; /* NULL for a wrapped kernel. See QUIRK_FORGETS_RELEASED_PROGRAM. */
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

/* Gives false if there is no memory for the copy. */
bool parameter_keep_value(Parameter *parameter, const void *bytes, size_t size);

Kernel *kernel_check(lua_State *L, int index);

/* Pushes a kernel for a handle, which is retained. The Lua layer declares its parameters. */
void kernel_push_handle(lua_State *L, cl_kernel handle, const DefaultQueue *default_queue);

int l_kernel_clone(lua_State *L);

void kernel_open(lua_State *L);

#endif
