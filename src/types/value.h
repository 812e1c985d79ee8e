/* One element, between Lua and its bytes. */
#ifndef LUNACL_VALUE_H
#define LUNACL_VALUE_H

#include "types/dtype.h"

typedef enum {
  CAST, /* As in assignment: a float truncates and saturates, and a boolean is 0 or 1. */
  EXACT /* As for a kernel's argument: only a whole number is an integer. */
} Conversion;

/* The range of an integer type, as far as Lua's integers go. */
lua_Integer least_integer(const DType *dtype);
lua_Integer greatest_integer(const DType *dtype);

/* Whether a finite number would become infinite, or lose digits near 0, in a type of floats. */
bool value_overflows(double number, const DType *dtype);
bool value_underflows(double number, const DType *dtype);

/* These give the reason, or NULL on success. The reason is pushed. An integer must fit, except
   that uint64 takes any, since it is read back wrapped. */
const char *value_try_store(lua_State *L, int index, const DType *dtype, Conversion conversion,
                            void *bytes);

void value_store(lua_State *L, int index, const DType *dtype, void *bytes);
void value_push(lua_State *L, const DType *dtype, const void *bytes);

/* Whether a table can only be a complex number: it was read from an array, or names its parts. */
bool value_is_complex(lua_State *L, int index);

#endif
