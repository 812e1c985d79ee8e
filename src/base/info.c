#include "base/info.h"

#include <string.h>

#include "base/printable.h"

/* With tolower, a Turkish locale would change the names. */
static char lower(char letter) {
  return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

bool name_matches(const char *token, const char *key) {
  while (*token && lower(*token) == *key) token++, key++;
  return !*token && !*key;
}

void push_name(lua_State *L, const char *token) {
  luaL_Buffer name;
  luaL_buffinit(L, &name);
  for (; *token; token++) luaL_addchar(&name, lower(*token));
  luaL_pushresult(&name);
}

static bool equal_in_any_case(const char *a, const char *b) {
  while (*a && lower(*a) == lower(*b)) a++, b++;
  return !*a && !*b;
}

cl_long constant_check(lua_State *L, int index, const Constant *constants) {
  const char *name = luaL_checkstring(L, index);
  while (constants->name && !equal_in_any_case(constants->name, name)) constants++;
  luaL_argcheck(L, constants->name, index, "unknown name");
  return constants->value;
}

void push_constant(lua_State *L, const Constant *constants, cl_long value) {
  while (constants->name && constants->value != value) constants++;
  if (constants->name)
    push_name(L, constants->name);
  else
    lua_pushinteger(L, value);
}

static void append(lua_State *L) {
  lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
}

static void push_flags(lua_State *L, const Constant *constants, cl_bitfield bits) {
  lua_newtable(L);
  printable_set(L);
  for (; constants->name; constants++) {
    if (!(bits & (cl_bitfield)constants->value)) continue;
    push_name(L, constants->name);
    append(L);
  }
}

static void push_version(lua_State *L, cl_version version) {
  lua_pushfstring(L, "%d.%d.%d", (int)CL_VERSION_MAJOR(version), (int)CL_VERSION_MINOR(version),
                  (int)CL_VERSION_PATCH(version));
}

static void push_list(lua_State *L, const InfoField *field, const void *data, size_t size) {
  lua_newtable(L);
  printable_set(L);
  if (field->type == INFO_VERSIONS) {
    const cl_name_version *entries = data;
    for (size_t i = 0; i < size / sizeof *entries; i++) {
      lua_pushlstring(L, entries[i].name, strnlen(entries[i].name, sizeof entries[i].name));
      push_version(L, entries[i].version);
      lua_rawset(L, -3);
    }
    return;
  }
  const size_t *values = data;
  for (size_t i = 0; i < size / sizeof *values; i++) {
    if (field->type == INFO_SIZES)
      lua_pushinteger(L, (lua_Integer)values[i]);
    else if (values[i] != 0)
      push_constant(L, field->constants, (cl_long)values[i]);
    else
      break;
    append(L);
  }
}

static void push_value(lua_State *L, const InfoField *field, const void *data, size_t size) {
  switch (field->type) {
  case INFO_BOOL: lua_pushboolean(L, *(const cl_bool *)data != 0); break;
  case INFO_INT: lua_pushinteger(L, *(const cl_int *)data); break;
  case INFO_UINT: lua_pushinteger(L, *(const cl_uint *)data); break;
  case INFO_ULONG: lua_pushinteger(L, *(const cl_long *)data); break;
  case INFO_SIZE: lua_pushinteger(L, (lua_Integer) * (const size_t *)data); break;
  case INFO_STRING: lua_pushstring(L, data); break;
  case INFO_ENUM: push_constant(L, field->constants, *(const cl_int *)data); break;
  case INFO_FLAGS: push_flags(L, field->constants, *(const cl_bitfield *)data); break;
  case INFO_FLAG:
    push_flags(L, field->constants, *(const cl_bitfield *)data);
    lua_rawgeti(L, -1, 1);
    lua_remove(L, -2);
    break;
  case INFO_VERSION: push_version(L, *(const cl_version *)data); break;
  case INFO_SIZES:
  case INFO_ENUMS:
  case INFO_VERSIONS: push_list(L, field, data, size); break;
  }
}

/* Any other failure means that the driver does not know the value. */
static void check_query(lua_State *L, cl_int status) {
  if (status == CL_DEVICE_NOT_AVAILABLE || status_is_out_of_memory(status))
    check_status(L, status, "ask the driver for a value");
}

void info_push(lua_State *L, InfoQuery query, void *self, const InfoField *field) {
  /* A set of flags has a known size, and Wine crashes when it is asked for that of some. */
  size_t size = sizeof(cl_bitfield);
  cl_int status = CL_SUCCESS;
  if (field->type != INFO_FLAGS && field->type != INFO_FLAG)
    status = query(self, field->parameter, 0, NULL, &size);
  check_query(L, status);
  if (status != CL_SUCCESS) {
    lua_pushnil(L);
    return;
  }
  /* The zeroed excess ends a string, and covers a driver that answers with too few bytes. */
  size_t capacity = size + sizeof(cl_ulong);
  void *data = memset(lua_newuserdatauv(L, capacity, 0), 0, capacity);
  if (size > 0) status = query(self, field->parameter, size, data, NULL);
  check_query(L, status);
  if (status == CL_SUCCESS)
    push_value(L, field, data, size);
  else
    lua_pushnil(L);
  lua_remove(L, -2);
}
