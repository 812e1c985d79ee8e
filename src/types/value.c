#include "types/value.h"

#include <math.h>
#include <string.h>

#include "base/list.h"
#include "base/printable.h"
#include "types/half.h"

#define COMPLEX_NAME "lunacl.complex"

lua_Integer least_integer(const DType *dtype) {
  return dtype->category == SIGNED ? -greatest_integer(dtype) - 1 : 0;
}

lua_Integer greatest_integer(const DType *dtype) {
  if (dtype->category == BOOLEAN) return 1;
  if (dtype->size == sizeof(lua_Integer)) return LUA_MAXINTEGER;
  return ((lua_Integer)1 << (8 * dtype->size - (dtype->category == SIGNED))) - 1;
}

static bool is_uint64(const DType *dtype) {
  return dtype->category == UNSIGNED && dtype->size == 8;
}

#define STORE(type, value) memcpy(bytes, &(type){(type)(value)}, sizeof(type))

static void store_bits(const DType *dtype, uint64_t bits, void *bytes) {
  switch (dtype->size) {
  case 1: STORE(uint8_t, bits); break;
  case 2: STORE(uint16_t, bits); break;
  case 4: STORE(uint32_t, bits); break;
  default: STORE(uint64_t, bits); break;
  }
}

static uint64_t saturate(double number, const DType *dtype) {
  if (isnan(number)) return 0;
  if (number <= (double)least_integer(dtype)) return (uint64_t)least_integer(dtype);
  if (is_uint64(dtype)) return number >= 0x1p64 ? UINT64_MAX : (uint64_t)number;
  if (number >= (double)greatest_integer(dtype)) return (uint64_t)greatest_integer(dtype);
  return (uint64_t)(int64_t)number;
}

static const char *mismatch(lua_State *L, int index, const char *expected, const DType *dtype) {
  const char *given = describe(L, index);
  return lua_pushfstring(
      L, "expected %s for %s, got %s%s", expected, dtype->name, given,
      strcmp(given, "an array") == 0 ? "; cl.stack joins arrays, and :item() reads one" : "");
}

static const char *store_number(lua_State *L, int index, const DType *dtype, Conversion conversion,
                                void *bytes) {
  bool is_boolean = lua_isboolean(L, index) && (conversion == CAST || dtype == &dtype_bool);
  if (!is_boolean && lua_type(L, index) != LUA_TNUMBER)
    return mismatch(L, index, "a number", dtype);
  bool is_integer = is_boolean || lua_isinteger(L, index);
  lua_Integer integer = is_boolean ? lua_toboolean(L, index) : lua_tointeger(L, index);
  double number = is_integer ? (double)integer : lua_tonumber(L, index);
  if (dtype->category == FLOATING) {
    if (dtype->size == sizeof(double))
      STORE(double, number);
    else if (dtype->size == sizeof(uint16_t))
      STORE(uint16_t, half_of(number));
    else
      STORE(float, is_integer ? (float)integer : (float)number);
    return NULL;
  }
  if (dtype->category == BOOLEAN) {
    STORE(uint8_t, number != 0);
    return NULL;
  }
  bool fits = true;
  if (is_integer) {
    fits =
        is_uint64(dtype) || (integer >= least_integer(dtype) && integer <= greatest_integer(dtype));
  } else if (conversion == EXACT) {
    if (number != floor(number)) return mismatch(L, index, "a whole number", dtype);
    double end = is_uint64(dtype) ? 0x1p64 : (double)greatest_integer(dtype) + 1;
    fits = number >= (double)least_integer(dtype) && number < end;
  }
  if (!fits) return lua_pushfstring(L, "%s does not fit in %s", describe(L, index), dtype->name);
  store_bits(dtype, is_integer ? (uint64_t)integer : saturate(number, dtype), bytes);
  return NULL;
}

/* The bytes between the entries of a list's first axis. */
static size_t stride_of(const DType *element, size_t ndim, const size_t *shape) {
  size_t stride = element->size;
  for (size_t axis = 1; axis < ndim; axis++) stride *= shape[axis];
  return stride;
}

/* Stores lists nested `ndim` deep; with no axes, one element. */
static const char *store_list(lua_State *L, int index, const DType *element, size_t ndim,
                              const size_t *shape, Conversion conversion, char *bytes) {
  if (ndim == 0) return value_try_store(L, index, element, conversion, bytes);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  size_t count = shape[0], stride = stride_of(element, ndim, shape);
  if (!lua_istable(L, index))
    return lua_pushfstring(L, "expected a list of %I values, got %s", (lua_Integer)count,
                           describe(L, index));
  const char *flaw = list_problem(L, index);
  if (flaw) return flaw;
  if (lua_rawlen(L, index) != count)
    return lua_pushfstring(L, "expected a list of %I values, got one of %I", (lua_Integer)count,
                           (lua_Integer)lua_rawlen(L, index));
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, index, (lua_Integer)i + 1);
    const char *problem =
        store_list(L, lua_gettop(L), element, ndim - 1, shape + 1, conversion, bytes + i * stride);
    if (problem) return problem;
    lua_pop(L, 1);
  }
  return NULL;
}

static const char *unknown_member(lua_State *L, const DType *dtype) {
  const char *word = lua_type(L, -2) == LUA_TSTRING ? lua_tostring(L, -2) : "";
  const char *quoted = describe(L, -2);
  lua_newtable(L);
  for (size_t i = 0; i < dtype->count; i++) {
    lua_pushstring(L, dtype->members[i].name);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return lua_pushfstring(L, "%s has no field %s%s", dtype->name, quoted, suggest(L, word, -1));
}

/* Members that the table leaves out are zero. */
static const char *store_struct(lua_State *L, int index, const DType *dtype, Conversion conversion,
                                char *bytes) {
  if (!lua_istable(L, index)) return mismatch(L, index, "a table of fields", dtype);
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    if (lua_type(L, -2) != LUA_TSTRING) return unknown_member(L, dtype);
    const char *key = lua_tostring(L, -2);
    const Member *member = dtype->members, *end = member + dtype->count;
    while (member < end && strcmp(member->name, key) != 0) member++;
    if (member == end) return unknown_member(L, dtype);
    const char *problem = store_list(L, lua_gettop(L), member->dtype, member->ndim, member->shape,
                                     conversion, bytes + member->offset);
    if (problem) return lua_pushfstring(L, "field '%s': %s", member->name, problem);
  }
  return NULL;
}

/* A real number, a list of two, or a table with `re` and `im`. */
static const char *store_complex(lua_State *L, int index, const DType *dtype, char *bytes) {
  if (!lua_istable(L, index)) return store_number(L, index, dtype->element, CAST, bytes);
  if (list_length(L, index) > 0)
    return store_list(L, index, dtype->element, 1, &dtype->count, CAST, bytes);
  const char *problem = NULL;
  for (size_t part = 0; part < 2 && !problem; part++) {
    lua_pushstring(L, part ? "im" : "re");
    lua_rawget(L, index);
    problem = store_number(L, -1, dtype->element, CAST, bytes + part * dtype->element->size);
    if (!problem) lua_pop(L, 1);
  }
  return problem;
}

bool value_overflows(double number, const DType *dtype) {
  if (dtype->category == COMPLEX) dtype = dtype->element;
  if (dtype->category != FLOATING || dtype->size == sizeof(double) || !isfinite(number))
    return false;
  return isinf(dtype->size == sizeof(float) ? (float)number : half_value(half_of(number)));
}

bool value_underflows(double number, const DType *dtype) {
  if (dtype->category != FLOATING || dtype->size == sizeof(double) || number == 0) return false;
  return fabs(number) < (dtype->size == sizeof(float) ? 0x1p-126 : 0x1p-14);
}

const char *value_try_store(lua_State *L, int index, const DType *dtype, Conversion conversion,
                            void *bytes) {
  if (dtype->category < COMPLEX) return store_number(L, index, dtype, conversion, bytes);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  index = lua_absindex(L, index);
  memset(bytes, 0, dtype->size);
  if (dtype->category == COMPLEX) return store_complex(L, index, dtype, bytes);
  if (dtype->category == STRUCTURE) return store_struct(L, index, dtype, conversion, bytes);
  if (conversion == EXACT || lua_type(L, index) != LUA_TNUMBER)
    return store_list(L, index, dtype->element, 1, &dtype->count, conversion, bytes);
  const char *problem = NULL;
  for (size_t lane = 0; lane < dtype->count && !problem; lane++)
    problem =
        store_number(L, index, dtype->element, CAST, (char *)bytes + lane * dtype->element->size);
  return problem;
}

void value_store(lua_State *L, int index, const DType *dtype, void *bytes) {
  const char *problem = value_try_store(L, index, dtype, CAST, bytes);
  if (problem) fail(L, "%s", problem);
}

#define LOAD(type) (*(type *)memcpy(&(type){0}, bytes, sizeof(type)))

static lua_Integer load_integer(const DType *dtype, const void *bytes) {
  bool is_signed = dtype->category == SIGNED;
  switch (dtype->size) {
  case 1: return is_signed ? (lua_Integer)LOAD(int8_t) : (lua_Integer)LOAD(uint8_t);
  case 2: return is_signed ? (lua_Integer)LOAD(int16_t) : (lua_Integer)LOAD(uint16_t);
  case 4: return is_signed ? (lua_Integer)LOAD(int32_t) : (lua_Integer)LOAD(uint32_t);
  default: return LOAD(int64_t);
  }
}

/* Pushes lists nested `ndim` deep; with no axes, one element. */
static void push_list(lua_State *L, const DType *element, size_t ndim, const size_t *shape,
                      const char *bytes) {
  if (ndim == 0) {
    value_push(L, element, bytes);
    return;
  }
  luaL_checkstack(L, 3, NULL);
  lua_createtable(L, (int)shape[0], 0);
  size_t stride = stride_of(element, ndim, shape);
  for (size_t i = 0; i < shape[0]; i++) {
    push_list(L, element, ndim - 1, shape + 1, bytes + i * stride);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  printable_set(L);
}

static void push_struct(lua_State *L, const DType *dtype, const char *bytes) {
  luaL_checkstack(L, 3, NULL);
  lua_createtable(L, 0, (int)dtype->count);
  for (const Member *member = dtype->members; member < dtype->members + dtype->count; member++) {
    push_list(L, member->dtype, member->ndim, member->shape, bytes + member->offset);
    lua_setfield(L, -2, member->name);
  }
  printable_set(L);
}

static int l_complex_part(lua_State *L) {
  const char *key = lua_type(L, 2) == LUA_TSTRING && lua_istable(L, 1) ? lua_tostring(L, 2) : "";
  if (strcmp(key, "re") != 0 && strcmp(key, "im") != 0) return 0;
  lua_rawgeti(L, 1, key[0] == 'r' ? 1 : 2);
  return 1;
}

bool value_is_complex(lua_State *L, int index) {
  int top = lua_gettop(L);
  index = lua_absindex(L, index);
  lua_pushliteral(L, "re");
  bool is_complex =
      lua_rawget(L, index) != LUA_TNIL ||
      (lua_getmetatable(L, index) && luaL_getmetatable(L, COMPLEX_NAME) && lua_rawequal(L, -1, -2));
  lua_settop(L, top);
  return is_complex;
}

/* A list of two, whose parts also go by `re` and `im`. */
static void push_complex(lua_State *L, const DType *dtype, const char *bytes) {
  push_list(L, dtype->element, 1, &dtype->count, bytes);
  if (luaL_newmetatable(L, COMPLEX_NAME)) {
    lua_pushcfunction(L, l_complex_part);
    lua_setfield(L, -2, "__index");
    lua_pushcfunction(L, l_printable_text);
    lua_setfield(L, -2, "__tostring");
  }
  lua_setmetatable(L, -2);
}

void value_push(lua_State *L, const DType *dtype, const void *bytes) {
  switch (dtype->category) {
  case BOOLEAN: lua_pushboolean(L, LOAD(uint8_t) != 0); break;
  case UNSIGNED:
  case SIGNED: lua_pushinteger(L, load_integer(dtype, bytes)); break;
  case FLOATING:
    lua_pushnumber(L, dtype->size == sizeof(float)    ? LOAD(float)
                      : dtype->size == sizeof(double) ? LOAD(double)
                                                      : half_value(LOAD(uint16_t)));
    break;
  case COMPLEX: push_complex(L, dtype, bytes); break;
  case VECTOR: push_list(L, dtype->element, 1, &dtype->count, bytes); break;
  case STRUCTURE: push_struct(L, dtype, bytes); break;
  }
}
