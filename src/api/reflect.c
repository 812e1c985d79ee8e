#include "api/reflect.h"

#include "base/error.h"
#include "types/nested.h"

/* (function) gives how many parameters it has, unless it takes any number. */
static int l_arity(lua_State *L) {
  lua_Debug function;
  luaL_checktype(L, 1, LUA_TFUNCTION);
  lua_settop(L, 1);
  lua_getinfo(L, ">u", &function);
  lua_pushinteger(L, function.nparams);
  return !function.isvararg;
}

/* (function, number) */
static int l_upvalue(lua_State *L) {
  luaL_checktype(L, 1, LUA_TFUNCTION);
  if (!lua_getupvalue(L, 1, (int)luaL_checkinteger(L, 2))) lua_pushnil(L);
  return 1;
}

/* (list or scalar) gives the dtype and the shape that cl.array would. */
static int l_list_type(lua_State *L) {
  Shape shape = nested_shape(L, 1, NULL);
  lua_pushstring(L, nested_dtype(L, 1, &shape)->name);
  push_integers(L, shape.extent, shape.ndim);
  return 2;
}

/* (list or scalar, dtype) gives what an array of it would read back as. */
static int l_list_as(lua_State *L) {
  const DType *dtype = dtype_check(L, 2);
  Shape shape = nested_shape(L, 1, dtype);
  Layout layout = layout_contiguous(dtype, &shape);
  char *bytes = lua_newuserdatauv(L, layout_bytes(&layout), 0);
  nested_store(L, 1, dtype, &shape, bytes);
  nested_push(L, &layout, bytes);
  return 1;
}

void reflect_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"arity", l_arity},
                                       {"upvalue", l_upvalue},
                                       {"list_type", l_list_type},
                                       {"list_as", l_list_as},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
