/* Element types. Scalars are static; vectors and structs belong to the Lua state. */
#ifndef LUNACL_DTYPE_H
#define LUNACL_DTYPE_H

#include "base/state.h"

/* Scalars come first, in the order of promotion. */
typedef enum { BOOLEAN, UNSIGNED, SIGNED, FLOATING, COMPLEX, VECTOR, STRUCTURE } Category;

enum { TYPE_NAME_CAPACITY = 64, MOST_MEMBER_DIMENSIONS = 32 };

typedef struct DType DType;

typedef struct {
  const char *name; /* Any text. It is stored after the members, in their allocation. */
  const DType *dtype;
  size_t offset;
  size_t ndim; /* It is 0 unless the member is an array. */
  size_t shape[MOST_MEMBER_DIMENSIONS];
} Member;

struct DType {
  char name[TYPE_NAME_CAPACITY], ctype[TYPE_NAME_CAPACITY];
  Category category;
  size_t size, alignment;
  bool needs_float64;
  const DType *element; /* The type of a vector's lanes, or of a complex number's parts. */
  size_t count;         /* How many lanes a vector has, or members a struct. */
  Member *members;
  DType *next;
};

extern const DType dtype_bool, dtype_int8, dtype_int32, dtype_int64, dtype_uint8, dtype_float32,
    dtype_float64, dtype_complex64;

static inline bool dtype_is_scalar(const DType *dtype) {
  return dtype->category < VECTOR;
}

static inline bool dtype_is_integer(const DType *dtype) {
  return dtype->category == SIGNED || dtype->category == UNSIGNED;
}

/* By its own name or OpenCL's; NULL if there is none. */
const DType *dtype_find(lua_State *L, const char *name);
const DType *dtype_check(lua_State *L, int index);

/* The type of arithmetic between two scalar types; NULL for uint64 with a signed type. */
const DType *dtype_promote(const DType *a, const DType *b);

void dtype_close(lua_State *L);
void dtype_open(lua_State *L);

#endif
