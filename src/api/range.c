#include "api/range.h"

#include <string.h>

#include "base/list.h"
#include "runtime/queue_object.h"

/* No launch of more work-items could ever end, and drivers miscount them. */
#define MOST_WORK_ITEMS ((size_t)1 << 48)

const char *range_describe(lua_State *L, const size_t *sizes, cl_uint dimensions) {
  Shape shape = {.ndim = (int)dimensions};
  for (cl_uint i = 0; i < dimensions; i++) shape.extent[i] = (int64_t)sizes[i];
  return shape_describe(L, &shape);
}

static cl_uint read_sizes(lua_State *L, int index, const char *what, size_t *sizes) {
  if (!lua_istable(L, index)) {
    sizes[0] = check_size(L, index, what);
    return 1;
  }
  size_t count = list_length(L, index);
  if (count < 1 || count > MAX_DIMENSIONS)
    fail(L, "%s has 1 to 3 dimensions, got %zu", what, count);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, index, (lua_Integer)i + 1);
    sizes[i] = check_size(L, -1, what);
    lua_pop(L, 1);
  }
  return (cl_uint)count;
}

static void read_matching_sizes(lua_State *L, const Range *range, const char *what, size_t *sizes) {
  if (lua_istable(L, -1)) list_check(L, -1);
  cl_uint count = read_sizes(L, lua_gettop(L), what, sizes);
  if (count != range->dimensions)
    fail(L, "%s %s does not have the %u dimensions of range %s", what,
         range_describe(L, sizes, count), range->dimensions,
         range_describe(L, range->global, range->dimensions));
}

_Noreturn static void refuse_key(lua_State *L, const char *key) {
  static const char *const keys[] = {"group", "offset", "round_up", "queue", "wait"};
  const char *quoted = describe(L, -2);
  lua_newtable(L);
  for (size_t i = 0; i < COUNT_OF(keys); i++) {
    lua_pushstring(L, keys[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  fail(L, "unknown key %s in a range%s; it takes group, offset, round_up, queue and wait", quoted,
       suggest(L, key, -1));
}

static void read_table(lua_State *L, int index, Range *range) {
  range->dimensions = read_sizes(L, index, "a range", range->global);
  lua_pushnil(L);
  lua_pushnil(L);
  bool rounds_up = false;
  int queue_slot = lua_gettop(L) - 1, wait_slot = queue_slot + 1;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    const char *key = lua_type(L, -2) == LUA_TSTRING ? lua_tostring(L, -2) : "";
    if (strcmp(key, "group") == 0) {
      range->has_group = true;
      read_matching_sizes(L, range, "the group", range->group);
    } else if (strcmp(key, "offset") == 0) {
      range->has_offset = true;
      read_matching_sizes(L, range, "the offset", range->offset);
    } else if (strcmp(key, "round_up") == 0) {
      if (!lua_isboolean(L, -1)) fail(L, "round_up must be true or false, got %s", describe(L, -1));
      rounds_up = lua_toboolean(L, -1);
    } else if (strcmp(key, "queue") == 0) {
      range->queue = queue_check(L, -1);
      lua_copy(L, -1, queue_slot);
    } else if (strcmp(key, "wait") == 0) {
      range->waits = wait_slot;
      lua_copy(L, -1, wait_slot);
    } else if (!lua_isinteger(L, -2) ||
               (lua_Unsigned)lua_tointeger(L, -2) - 1 >= range->dimensions) {
      refuse_key(L, key);
    }
  }
  if (rounds_up && !range->has_group) fail(L, "a range with round_up needs a group");
  for (cl_uint i = 0; rounds_up && i < range->dimensions; i++)
    if (range->group[i] > 0 && range->global[i] % range->group[i] != 0)
      range->global[i] += range->group[i] - range->global[i] % range->group[i];
}

static void read_array(lua_State *L, const Array *array, Range *range) {
  const Shape *shape = &array->layout.shape;
  if (shape->ndim > MAX_DIMENSIONS)
    fail(L, "a range has at most 3 dimensions, got an array of shape %s", shape_describe(L, shape));
  range->dimensions = shape->ndim > 0 ? (cl_uint)shape->ndim : 1;
  range->global[0] = 1;
  for (int i = 0; i < shape->ndim; i++)
    range->global[i] = (size_t)shape->extent[shape->ndim - 1 - i];
}

Range range_check(lua_State *L, int index, const char *kernel) {
  Range range = {0};
  if (lua_type(L, index) == LUA_TNUMBER)
    range.dimensions = read_sizes(L, index, "a range", range.global);
  else if (lua_istable(L, index))
    read_table(L, index, &range);
  else if (array_test(L, index))
    read_array(L, array_test(L, index), &range);
  else
    fail(L, "kernel '%s' needs a range first (a count, an array or a table), got %s", kernel,
         describe(L, index));
  size_t room = MOST_WORK_ITEMS;
  for (cl_uint i = 0; i < range.dimensions; i++) {
    range.is_empty |= range.global[i] == 0;
    if (range.global[i] > 1) room /= range.global[i];
    if (range.has_group && (range.group[i] == 0 || range.global[i] % range.group[i] != 0))
      fail(L,
           "kernel '%s': group %s does not divide range %s (%s); round_up = true enlarges a range",
           kernel, range_describe(L, range.group, range.dimensions),
           range_describe(L, range.global, range.dimensions),
           status_name(CL_INVALID_WORK_GROUP_SIZE));
  }
  if (room == 0 && !range.is_empty)
    fail(L, "kernel '%s': range %s is too large", kernel,
         range_describe(L, range.global, range.dimensions));
  return range;
}

static void set_sizes(lua_State *L, const char *key, const size_t *sizes, cl_uint dimensions) {
  lua_newtable(L);
  for (cl_uint i = 0; i < dimensions; i++) {
    lua_pushinteger(L, (lua_Integer)sizes[i]);
    lua_rawseti(L, -2, i + 1);
  }
  lua_setfield(L, -2, key);
}

/* (range, the kernel's name) gives the lists `global`, `offset` and, if there is one, `group`. */
static int l_range(lua_State *L) {
  Range range = range_check(L, 1, luaL_checkstring(L, 2));
  lua_newtable(L);
  set_sizes(L, "global", range.global, range.dimensions);
  set_sizes(L, "offset", range.offset, range.dimensions);
  if (range.has_group) set_sizes(L, "group", range.group, range.dimensions);
  return 1;
}

void range_open(lua_State *L) {
  lua_pushcfunction(L, l_range);
  lua_setfield(L, -2, "range");
}
