#include "types/dtype.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/fields.h"

enum { LARGEST_STRUCT = 1 << 20, DEEPEST_STRUCT = 16 };

#define SCALAR(name_, ctype_, category_, size_) \
  { \
    .name = #name_, .ctype = #ctype_, .category = (category_), .size = (size_), \
    .alignment = (size_), .needs_float64 = (category_) == FLOATING && (size_) == 8 \
  }

const DType dtype_bool = SCALAR(bool, uchar, BOOLEAN, 1);
const DType dtype_int8 = SCALAR(int8, char, SIGNED, 1);
static const DType dtype_int16 = SCALAR(int16, short, SIGNED, 2);
const DType dtype_int32 = SCALAR(int32, int, SIGNED, 4);
const DType dtype_int64 = SCALAR(int64, long, SIGNED, 8);
const DType dtype_uint8 = SCALAR(uint8, uchar, UNSIGNED, 1);
static const DType dtype_uint16 = SCALAR(uint16, ushort, UNSIGNED, 2);
static const DType dtype_uint32 = SCALAR(uint32, uint, UNSIGNED, 4);
static const DType dtype_uint64 = SCALAR(uint64, ulong, UNSIGNED, 8);
const DType dtype_float32 = SCALAR(float32, float, FLOATING, 4);
const DType dtype_float64 = SCALAR(float64, double, FLOATING, 8);

static const DType dtype_float16 = SCALAR(float16, half, FLOATING, 2);

#define PAIR(name_, ctype_, part, size_) \
  { \
    .name = #name_, .ctype = #ctype_, .category = COMPLEX, .size = (size_), .alignment = (size_), \
    .needs_float64 = (size_) == 16, .element = &(part), .count = 2 \
  }

const DType dtype_complex64 = PAIR(complex64, float2, dtype_float32, 8);
static const DType dtype_complex128 = PAIR(complex128, double2, dtype_float64, 16);

/* Those that make vectors come first, so "uchar" finds uint8 and not bool. */
enum { LANE_TYPES = 10 };
static const DType *const scalars[] = {
    &dtype_float32, &dtype_float64, &dtype_int8,      &dtype_int16,     &dtype_int32,
    &dtype_int64,   &dtype_uint8,   &dtype_uint16,    &dtype_uint32,    &dtype_uint64,
    &dtype_bool,    &dtype_float16, &dtype_complex64, &dtype_complex128};

static const size_t lane_counts[] = {2, 3, 4, 8, 16};

/* The list of the vectors and structs that this state has met. */
static DType **composites(lua_State *L) {
  static const char key = 0;
  return state_part(L, &key, sizeof(DType *));
}

static DType *add_composite(lua_State *L, const DType *model) {
  DType *dtype = malloc(sizeof *dtype);
  if (!dtype) return NULL;
  *dtype = *model;
  dtype->next = *composites(L);
  return *composites(L) = dtype;
}

static const DType *find_scalar(const char *name) {
  for (size_t i = 0; i < COUNT_OF(scalars); i++)
    if (strcmp(name, scalars[i]->name) == 0 ||
        (!scalars[i]->element && strcmp(name, scalars[i]->ctype) == 0))
      return scalars[i];
  return NULL;
}

/* int8, int16 and float16 are scalars here, so the OpenCL vectors of those names, like any other,
   can also be spelled "int32x8". */
static const DType *find_vector(lua_State *L, const char *name) {
  for (size_t i = 0; i < LANE_TYPES; i++)
    for (size_t j = 0; j < COUNT_OF(lane_counts); j++) {
      size_t lanes = lane_counts[j], size = scalars[i]->size * (lanes == 3 ? 4 : lanes);
      DType vector = {.category = VECTOR,
                      .size = size,
                      .alignment = size,
                      .element = scalars[i],
                      .count = lanes,
                      .needs_float64 = scalars[i]->needs_float64};
      snprintf(vector.ctype, sizeof vector.ctype, "%.8s%zu", scalars[i]->ctype, lanes);
      snprintf(vector.name, sizeof vector.name, "%.8sx%zu", scalars[i]->name, lanes);
      bool is_taken = find_scalar(vector.ctype);
      if (strcmp(name, vector.name) != 0 && (is_taken || strcmp(name, vector.ctype) != 0)) continue;
      if (!is_taken) memcpy(vector.name, vector.ctype, sizeof vector.name);
      for (DType *known = *composites(L); known; known = known->next)
        if (strcmp(known->name, vector.name) == 0) return known;
      return add_composite(L, &vector);
    }
  return NULL;
}

const DType *dtype_find(lua_State *L, const char *name) {
  const DType *scalar = find_scalar(name);
  if (scalar) return scalar;
  for (DType *known = *composites(L); known; known = known->next)
    if (strcmp(known->name, name) == 0) return known;
  return find_vector(L, name);
}

static void push_names(lua_State *L) {
  lua_Integer count = 0;
  lua_newtable(L);
  for (size_t i = 0; i < 2 * COUNT_OF(scalars); i++) {
    const DType *scalar = scalars[i % COUNT_OF(scalars)];
    lua_pushstring(L, i < COUNT_OF(scalars) ? scalar->name : scalar->ctype);
    lua_rawseti(L, -2, ++count);
  }
  for (DType *known = *composites(L); known; known = known->next) {
    lua_pushstring(L, known->name);
    lua_rawseti(L, -2, ++count);
  }
}

const DType *dtype_check(lua_State *L, int index) {
  if (lua_type(L, index) != LUA_TSTRING)
    fail(L, "a dtype is a name such as 'float32', got %s", describe(L, index));
  state_of(L);
  const char *name = lua_tostring(L, index);
  const DType *dtype = strlen(name) == lua_rawlen(L, index) ? dtype_find(L, name) : NULL;
  if (dtype) return dtype;
  const char *quoted = describe(L, index);
  push_names(L);
  fail(L, "unknown dtype %s%s", quoted, suggest(L, name, -1));
}

const DType *dtype_promote(const DType *a, const DType *b) {
  if (a->category > b->category) return dtype_promote(b, a);
  if (a->category == b->category) return a->size > b->size ? a : b;
  if (a == &dtype_float64 && b->category == COMPLEX) return &dtype_complex128;
  if (b == &dtype_float16 && a->size > 1) return &dtype_float32;
  if (a->category == BOOLEAN || b->category >= FLOATING || b->size > a->size) return b;
  switch (a->size) {
  case 1: return &dtype_int16;
  case 2: return &dtype_int32;
  case 4: return &dtype_int64;
  default: return NULL;
  }
}

void dtype_close(lua_State *L) {
  while (*composites(L)) {
    DType *dtype = *composites(L);
    *composites(L) = dtype->next;
    free(dtype->members);
    free(dtype);
  }
}

static void push_member(lua_State *L, const Member *member) {
  lua_newtable(L);
  field_set_string(L, "name", member->name);
  field_set_string(L, "dtype", member->dtype->name);
  field_set_integer(L, "offset", (lua_Integer)member->offset);
  lua_newtable(L);
  size_t count = 1;
  for (size_t axis = 0; axis < member->ndim; axis++) {
    lua_pushinteger(L, (lua_Integer)member->shape[axis]);
    lua_rawseti(L, -2, (lua_Integer)axis + 1);
    count *= member->shape[axis];
  }
  lua_setfield(L, -2, "shape");
  field_set_integer(L, "count", (lua_Integer)(member->ndim > 0 ? count : 0));
}

static int l_dtype(lua_State *L) {
  static const char *const categories[] = {"bool",    "unsigned", "signed", "float",
                                           "complex", "vector",   "struct"};
  const DType *dtype = dtype_check(L, 1);
  lua_newtable(L);
  field_set_string(L, "name", dtype->name);
  field_set_string(L, "ctype", dtype->ctype);
  field_set_string(L, "category", categories[dtype->category]);
  field_set_integer(L, "size", (lua_Integer)dtype->size);
  if (dtype->element) {
    field_set_string(L, "element", dtype->element->name);
    field_set_integer(L, "lanes", (lua_Integer)dtype->count);
  } else if (dtype->category == STRUCTURE) {
    lua_newtable(L);
    for (size_t i = 0; i < dtype->count; i++) {
      push_member(L, &dtype->members[i]);
      lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    lua_setfield(L, -2, "members");
  }
  return 1;
}

static int l_is_dtype(lua_State *L) {
  lua_pushboolean(L, dtype_find(L, luaL_checkstring(L, 1)) != NULL);
  return 1;
}

static void copy_name(lua_State *L, int index, char *name) {
  size_t length;
  const char *text = luaL_checklstring(L, index, &length);
  if (length >= TYPE_NAME_CAPACITY)
    fail(L, "the name '%.20s...' is longer than %d letters", text, TYPE_NAME_CAPACITY - 1);
  memcpy(name, text, length + 1);
}

static size_t round_up(size_t size, size_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

static int nesting(const DType *dtype) {
  int deepest = 0;
  for (size_t i = 0; dtype->category == STRUCTURE && i < dtype->count; i++) {
    int depth = 1 + nesting(dtype->members[i].dtype);
    if (depth > deepest) deepest = depth;
  }
  return deepest;
}

/* Reads the member at the top of the stack, and gives its size in bytes, or more than the largest
   struct's. Its name is still Lua's string. */
static size_t read_member(lua_State *L, Member *member) {
  lua_getfield(L, -1, "name");
  lua_getfield(L, -2, "dtype");
  lua_getfield(L, -3, "shape");
  luaL_argcheck(L, lua_type(L, -3) == LUA_TSTRING && lua_istable(L, -1), 2, "not a member");
  member->name = lua_tostring(L, -3);
  if (strlen(member->name) != lua_rawlen(L, -3))
    fail(L, "a member's name cannot contain a zero byte");
  member->dtype = dtype_check(L, -2);
  member->ndim = lua_rawlen(L, -1);
  if (member->ndim > MOST_MEMBER_DIMENSIONS)
    fail(L, "the member '%s' has more than %d dimensions", member->name, MOST_MEMBER_DIMENSIONS);
  size_t size = member->dtype->size;
  for (size_t axis = 0; axis < member->ndim; axis++) {
    lua_rawgeti(L, -1, (lua_Integer)axis + 1);
    size_t length = member->shape[axis] = check_size(L, -1, "a member's length");
    if (length == 0) fail(L, "the member '%s' is empty", member->name);
    size = size > LARGEST_STRUCT / length ? LARGEST_STRUCT + 1 : size * length;
    lua_pop(L, 1);
  }
  lua_pop(L, 3);
  return size;
}

/* One allocation holds the members and then their names. */
static Member *copy_members(const Member *members, size_t count) {
  size_t size = count * sizeof(Member);
  for (size_t i = 0; i < count; i++) size += strlen(members[i].name) + 1;
  Member *copy = malloc(size);
  if (!copy) return NULL;
  char *names = (char *)(copy + count);
  for (size_t i = 0; i < count; i++) {
    copy[i] = members[i];
    size_t bytes = strlen(members[i].name) + 1;
    copy[i].name = memcpy(names, members[i].name, bytes);
    names += bytes;
  }
  return copy;
}

/* (name, list of members). OpenCL C fixes the layout: every type is aligned to its
   size, a three-lane vector counting as four. */
static int l_define_struct(lua_State *L) {
  DType model = {.category = STRUCTURE, .alignment = 1, .count = lua_rawlen(L, 2)};
  if (model.count == 0) fail(L, "a struct needs a member");
  copy_name(L, 1, model.name);
  copy_name(L, 1, model.ctype);
  model.members = lua_newuserdatauv(L, model.count * sizeof(Member), 0);
  for (size_t i = 0; i < model.count; i++) {
    Member *member = &model.members[i];
    luaL_argcheck(L, lua_rawgeti(L, 2, (lua_Integer)i + 1) == LUA_TTABLE, 2, "not a member");
    size_t size = read_member(L, member);
    member->offset = round_up(model.size, member->dtype->alignment);
    model.size = member->offset + size;
    if (model.size > LARGEST_STRUCT)
      fail(L, "struct '%s' is larger than %d bytes", model.name, LARGEST_STRUCT);
    if (member->dtype->alignment > model.alignment) model.alignment = member->dtype->alignment;
    model.needs_float64 |= member->dtype->needs_float64;
    lua_pop(L, 1);
  }
  if (nesting(&model) > DEEPEST_STRUCT)
    fail(L, "struct '%s' nests more than %d deep", model.name, DEEPEST_STRUCT);
  model.size = round_up(model.size, model.alignment);
  model.members = copy_members(model.members, model.count);
  if (model.members && add_composite(L, &model)) return 0;
  free(model.members);
  fail(L, "not enough memory");
}

/* (struct's name, unused name) */
static int l_rename_struct(lua_State *L) {
  DType *dtype = (DType *)dtype_check(L, 1);
  luaL_argcheck(L, dtype->category == STRUCTURE, 1, "not a struct");
  copy_name(L, 2, dtype->name);
  copy_name(L, 2, dtype->ctype);
  return 0;
}

void dtype_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"dtype", l_dtype},
                                       {"is_dtype", l_is_dtype},
                                       {"define_struct", l_define_struct},
                                       {"rename_struct", l_rename_struct},
                                       {NULL, NULL}};
  composites(L);
  luaL_setfuncs(L, functions, 0);
}
