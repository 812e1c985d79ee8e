/* A user's kernel, with the parameters that it declares and the arguments they hold. */
#ifndef LUNACL_KERNEL_H
#define LUNACL_KERNEL_H

#include "array.h"

typedef enum { BY_VALUE, GLOBAL_POINTER, LOCAL_POINTER } Passing;

typedef struct {
  char name[NAME_CAPACITY];
  char type[TYPE_NAME_CAPACITY]; /* as declared, less any star */
  const DType *dtype;            /* NULL for void or a typedef */
  Passing passing;
  bool is_const;

  bool is_set;
  Array memory;    /* of a pointer; it has no storage for nil */
  bool sets_queue; /* an array, or a buffer that was given its queue */
  bool is_array;
  size_t local_size;
  Storage *stand_in; /* during a launch: a contiguous copy of a view that cannot be passed */
  cl_mem sub_buffer; /* during a launch */
} Parameter;

typedef struct {
  cl_kernel handle;
  Home home;
  char name[NAME_CAPACITY];
  int count;
  Parameter *parameters;
} Kernel;

Kernel *kernel_check(lua_State *L, int index);

void kernel_open(lua_State *L);

#endif
