#include "graph/call_key.h"

#include <string.h>

#include "base/printable.h"
#include "graph/array.h"
#include "runtime/queue_object.h"

enum { KEY_CAPACITY = 2048, DEEPEST = 2 };

typedef struct {
  char bytes[KEY_CAPACITY];
  size_t size;
} Key;

static bool put(Key *key, const void *bytes, size_t size) {
  if (size > KEY_CAPACITY - key->size) return false;
  memcpy(key->bytes + key->size, bytes, size);
  key->size += size;
  return true;
}

static bool put_number(Key *key, int64_t number) {
  return put(key, &number, sizeof number);
}

/* Within the options, at a depth above 0, values count too. */
static bool put_value(lua_State *L, Key *key, int index, int depth) {
  int type = lua_type(L, index);
  if (!put(key, (char[]){(char)(2 * type + lua_isinteger(L, index))}, 1)) return false;
  if (type == LUA_TUSERDATA) {
    if (object_is_released(L, index)) return false;
    const Array *array = array_test(L, index);
    if (!array) return depth == 2 && queue_test(L, index) && put_number(key, 0);
    const Shape *shape = &array->layout.shape;
    return put_number(key, (intptr_t)array->layout.dtype) && put_number(key, shape->ndim) &&
           put(key, shape->extent, (size_t)shape->ndim * sizeof *shape->extent);
  }
  if (depth == 0 || type == LUA_TNIL)
    return type == LUA_TNUMBER || type == LUA_TBOOLEAN || type == LUA_TNIL;
  if (type == LUA_TBOOLEAN) return put_number(key, lua_toboolean(L, index));
  if (type == LUA_TNUMBER)
    return lua_isinteger(L, index) && put_number(key, lua_tointeger(L, index));
  if (type == LUA_TSTRING)
    return put_number(key, (int64_t)lua_rawlen(L, index)) &&
           put(key, lua_tostring(L, index), lua_rawlen(L, index));
  if (type != LUA_TTABLE || depth > DEEPEST || !printable_is_plain(L, index)) return false;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
    if (!put_value(L, key, lua_gettop(L) - 1, depth + 1) ||
        !put_value(L, key, lua_gettop(L), depth + 1))
      return false;
  return put(key, "\xff", 1);
}

bool call_key_push(lua_State *L, int first, int last, lua_Integer input_count) {
  Key key;
  key.size = 0;
  for (int index = first; index <= last; index++)
    if (!put_value(L, &key, index, index - first >= input_count)) return false;
  lua_pushlstring(L, key.bytes, key.size);
  return true;
}

/* (number of inputs, arguments...) gives the key, or nothing for a call that has none. */
static int l_call_key(lua_State *L) {
  return call_key_push(L, 2, lua_gettop(L), luaL_checkinteger(L, 1)) ? 1 : 0;
}

void call_key_open(lua_State *L) {
  lua_pushcfunction(L, l_call_key);
  lua_setfield(L, -2, "call_key");
}
