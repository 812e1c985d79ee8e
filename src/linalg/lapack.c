#include "linalg/lapack.h"

#include <limits.h>

#include "memory/host.h"

/* Fortran takes every argument by its address, and then the length of each letter, which is 1. */
enum { MOST_ARGUMENTS = 20 };
typedef uintptr_t Word;
typedef void (*Routine)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word,
                        Word, Word, Word, Word, Word, Word, Word, Word);

/* (name, as in "dgetrf_") gives the routine, or nothing if LAPACK is not installed. */
static int l_lapack_routine(lua_State *L) {
  const char *name = luaL_checkstring(L, 1);
  void *library = loader_find_library("LUNACL_LAPACK", os_blas_names);
  void *routine = library ? os_library_symbol(library, name) : NULL;
  if (routine) lua_pushlightuserdata(L, routine);
  return routine != NULL;
}

/* The table at the index is {host, elements for each matrix}. With no count, all share the host. */
static Word address_in_batch(lua_State *L, int index, size_t matrix) {
  lua_rawgeti(L, index, 1);
  lua_rawgeti(L, index, 2);
  Host *host = host_check(L, -2);
  size_t count = (size_t)lua_tointeger(L, -1);
  lua_pop(L, 2);
  luaL_argcheck(L, (matrix + 1) * count <= host->count, index, "beyond the host memory");
  return (Word)(host->data + matrix * count * host->dtype->size);
}

/* (routine, matrices, arguments before INFO...) calls the routine for each matrix. An argument is
   an integer, a letter, or a table for `address_in_batch`. It stops at the first INFO that is not 0
   and gives it, with the matrix's place; if `matrices` is negative, a positive INFO does not stop
   it. */
static int l_lapack(lua_State *L) {
  enum { FIRST = 3, MOST_LETTERS = 3 };
  Routine routine = (Routine)lua_touserdata(L, 1);
  lua_Integer matrices = luaL_checkinteger(L, 2);
  int count = lua_gettop(L) - FIRST + 1, integers[MOST_ARGUMENTS], info = 0;
  luaL_argcheck(L, routine && count + MOST_LETTERS < MOST_ARGUMENTS, 1, "not a call");
  Word w[MOST_ARGUMENTS];
  for (int i = 0; i < MOST_ARGUMENTS; i++) w[i] = i == count ? (Word)&info : 1;
  for (size_t matrix = 0; matrix < (size_t)(matrices < 0 ? -matrices : matrices); matrix++) {
    for (int i = 0; i < count; i++) {
      if (lua_istable(L, FIRST + i)) {
        w[i] = address_in_batch(L, FIRST + i, matrix);
      } else if (lua_type(L, FIRST + i) == LUA_TSTRING) {
        w[i] = (Word)lua_tostring(L, FIRST + i);
      } else {
        lua_Integer number = luaL_checkinteger(L, FIRST + i);
        if (number > INT_MAX) fail(L, "the matrix is too large for LAPACK's 32-bit integers");
        integers[i] = (int)number;
        w[i] = (Word)&integers[i];
      }
    }
    routine(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13],
            w[14], w[15], w[16], w[17], w[18], w[19]);
    if (info == 0 || (info > 0 && matrices < 0)) continue;
    lua_pushinteger(L, info);
    lua_pushinteger(L, (lua_Integer)matrix + 1);
    return 2;
  }
  return 0;
}

void lapack_open(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"lapack_routine", l_lapack_routine}, {"lapack", l_lapack}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
