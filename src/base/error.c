#include "base/error.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { LONGEST_WORD = 63, LONGEST_QUOTE = 40 };

static const char library_prefix_key = 0;

/* On Windows, the paths of Lua's modules mix both separators. */
static bool is_in_folder(const char *path, const char *folder) {
  for (; *folder; path++, folder++)
    if (*path != *folder && !(os_is_separator(*path) && os_is_separator(*folder))) return false;
  return true;
}

bool is_users_line(lua_State *L, lua_Debug *frame) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &library_prefix_key);
  const char *prefix = lua_tostring(L, -1);
  lua_pop(L, 1); /* The registry keeps the string alive. */
  lua_getinfo(L, "Sl", frame);
  return frame->currentline > 0 && !(prefix && is_in_folder(frame->source, prefix));
}

static void push_caller_position(lua_State *L) {
  lua_Debug frame;
  for (int level = 1; lua_getstack(L, level, &frame); level++) {
    if (is_users_line(L, &frame)) {
      lua_pushfstring(L, "%s:%d: ", frame.short_src, frame.currentline);
      return;
    }
  }
  lua_pushliteral(L, "");
}

_Noreturn static void raise_top(lua_State *L) {
  push_caller_position(L);
  lua_insert(L, -2);
  lua_concat(L, 2);
  lua_error(L);
  abort();
}

void fail(lua_State *L, const char *format, ...) {
  char message[2048];
  va_list values;
  va_start(values, format);
  vsnprintf(message, sizeof message, format, values); /* NOLINT(clang-analyzer-valist.*) */
  va_end(values);
  text_trim(message, sizeof message);
  luaL_checkstack(L, 3, NULL);
  lua_pushstring(L, message);
  raise_top(L);
}

void check_status(lua_State *L, cl_int status, const char *action) {
  if (status == CL_SUCCESS) return;
  if (status == STATUS_DEADLOCK)
    fail(L, "cannot %s: it would wait for ever on a user event; call :complete() on that first",
         action);
  const char *name = status_name(status);
  if (status == CL_DEVICE_NOT_AVAILABLE && status_lost_device())
    fail(L, "cannot %s: the server of device %s is gone (%s)", action, status_lost_device(), name);
  if (!name) fail(L, "cannot %s (OpenCL status %d)", action, status);
  fail(L, "cannot %s%s (%s)", action, status_is_out_of_memory(status) ? ": out of resources" : "",
       name);
}

const char *describe(lua_State *L, int index) {
  luaL_checkstack(L, 3, NULL);
  switch (lua_type(L, index)) {
  case LUA_TNONE:
  case LUA_TNIL: return lua_pushliteral(L, "nil");
  case LUA_TBOOLEAN:
  case LUA_TNUMBER: return luaL_tolstring(L, index, NULL);
  case LUA_TSTRING:
    if (lua_rawlen(L, index) > LONGEST_QUOTE) return lua_pushliteral(L, "a long string");
    return lua_pushfstring(L, "'%s'", lua_tostring(L, index));
  default: break;
  }
  const char *name = luaL_typename(L, index);
  if (luaL_getmetafield(L, index, "__name") != LUA_TNIL) {
    if (lua_type(L, -1) == LUA_TSTRING) name = lua_tostring(L, -1);
    lua_pop(L, 1); /* The metatable keeps the string alive. */
  }
  if (strncmp(name, "lunacl.", strlen("lunacl.")) == 0) name += strlen("lunacl.");
  if (strcmp(name, "sharded") == 0)
    return lua_pushliteral(L, "a sharded array (:gather() it first)");
  return lua_pushfstring(L, "%s %s", strchr("aeio", name[0]) ? "an" : "a", name);
}

static int least(int a, int b) {
  return a < b ? a : b;
}

/* Edits that turn one word into the other, in any letter case; a swap counts as one. */
static int edit_distance(const char *a, size_t m, const char *b, size_t n) {
  unsigned char cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
  for (size_t i = 0; i <= m; i++)
    for (size_t j = 0; j <= n; j++) {
      int best = (int)(i + j);
      if (i > 0 && j > 0) {
        bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
        best = least(cost[i - 1][j - 1] + differ, least(cost[i - 1][j], cost[i][j - 1]) + 1);
      }
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        best = least(best, cost[i - 2][j - 2] + 1);
      cost[i][j] = (unsigned char)best;
    }
  return cost[m][n];
}

/* A name is near if at most one in `share` of its letters must change. */
static const char *suggest_within(lua_State *L, const char *word, int names_index, size_t share) {
  names_index = lua_absindex(L, names_index);
  size_t length = strnlen(word, LONGEST_WORD);
  const char *nearest = NULL;
  int nearest_distance = 0;
  for (lua_Integer i = 1; lua_rawgeti(L, names_index, i) == LUA_TSTRING; i++) {
    const char *name = lua_tostring(L, -1);
    size_t name_length = strnlen(name, LONGEST_WORD);
    int distance = edit_distance(word, length, name, name_length);
    bool is_near = share * (size_t)distance <= (length > name_length ? length : name_length);
    if (is_near && (!nearest || distance < nearest_distance)) {
      nearest = name;
      nearest_distance = distance;
    }
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
  return nearest ? lua_pushfstring(L, " (did you mean '%s'?)", nearest) : lua_pushliteral(L, "");
}

const char *suggest(lua_State *L, const char *word, int names_index) {
  return suggest_within(L, word, names_index, 2);
}

lua_Integer check_integer(lua_State *L, int index, const char *what) {
  int is_whole = 0;
  lua_Integer value = lua_type(L, index) == LUA_TNUMBER ? lua_tointegerx(L, index, &is_whole) : 0;
  if (!is_whole) fail(L, "%s must be an integer, got %s", what, describe(L, index));
  return value;
}

size_t check_size(lua_State *L, int index, const char *what) {
  lua_Integer value = check_integer(L, index, what);
  if (value < 0) fail(L, "%s cannot be negative, got %lld", what, value);
  return (size_t)value;
}

/* Pushes a named key of the table, if it has one, and says whether it did. */
static bool push_option_name(lua_State *L, int index) {
  if (!lua_istable(L, index)) return false;
  for (lua_pushnil(L); lua_next(L, index);) {
    lua_pop(L, 1);
    if (lua_type(L, -1) == LUA_TSTRING) return true;
  }
  return false;
}

const char *describe_extra(lua_State *L, int index) {
  if (push_option_name(L, index))
    return lua_pushfstring(L, "; there is no place for the option %s", describe(L, -1));
  if (lua_type(L, index) == LUA_TUSERDATA)
    return "; if the last is a call with several results, put it in parentheses";
  return lua_type(L, index) == LUA_TNUMBER ? "; several lengths or axes go in one list" : "";
}

static void check_arity_from(lua_State *L, const char *caller, int first, int most) {
  for (int index = first + most; index <= lua_gettop(L); index++)
    if (!lua_isnil(L, index))
      fail(L, "%s: too many arguments (it takes %d)%s", caller, most, describe_extra(L, index));
}

void check_arity(lua_State *L, const char *caller, int most) {
  check_arity_from(L, caller, 1, most);
}

/* (caller, most, arguments...) */
static int l_check_arity(lua_State *L) {
  check_arity_from(L, luaL_checkstring(L, 1), 3, (int)luaL_checkinteger(L, 2));
  return 0;
}

static int l_raise(lua_State *L) {
  luaL_checkstring(L, 1);
  lua_settop(L, 1);
  raise_top(L);
}

static int l_describe(lua_State *L) {
  describe(L, 1);
  return 1;
}

/* Among hundreds of names, one would nearly always be within half of the letters. */
static int l_suggest(lua_State *L) {
  enum { MANY_NAMES = 50 };
  luaL_checktype(L, 2, LUA_TTABLE);
  suggest_within(L, luaL_checkstring(L, 1), 2, lua_rawlen(L, 2) > MANY_NAMES ? 3 : 2);
  return 1;
}

/* The caller's folder holds the library's Lua files, whose lines errors skip. */
static int l_mark_library(lua_State *L) {
  lua_Debug frame;
  if (!lua_getstack(L, 1, &frame) || !lua_getinfo(L, "S", &frame)) return 0;
  int length = os_folder_length(frame.source);
  if (length == 0) return 0;
  lua_pushlstring(L, frame.source, (size_t)length);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &library_prefix_key);
  return 0;
}

void require_call(lua_State *L, int version, int since, bool is_loaded, const char *name) {
  if (version < since)
    fail(L, "this needs OpenCL %d.%d (%s), but the platform has %d.%d", since / 100,
         since / 10 % 10, name, version / 100, version / 10 % 10);
  if (!is_loaded) fail(L, "the OpenCL loader lacks %s: install a newer one", name);
}

void error_open(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"raise", l_raise},     {"describe", l_describe},         {"check_arity", l_check_arity},
      {"suggest", l_suggest}, {"mark_library", l_mark_library}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
