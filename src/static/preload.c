/* Puts the modules that are compiled into liblunacl.a into package.preload. */
#include <string.h>

#include "base/embedded.h"
#include "lunacl.h"

extern const EmbeddedFile embedded_modules[];

int luaopen_lunacl_core(lua_State *L);
int luaopen_lunacl_codec(lua_State *L);

static int l_load(lua_State *L) {
  const EmbeddedFile *file = lua_touserdata(L, lua_upvalueindex(1));
  /* No user's script has this prefix, so errors can tell the library's lines from the user's. */
  const char *chunk = lua_pushfstring(L, "=[embedded] %s", file->name);
  if (luaL_loadbufferx(L, (const char *)file->bytes, file->size, chunk, "t") != LUA_OK)
    return lua_error(L);
  lua_call(L, 0, 1);
  return 1;
}

/* Pushes the module name of a file, such as "lunacl.program" for "lunacl/program/init.lua". */
static void push_module_name(lua_State *L, const char *path) {
  const char *last = strrchr(path, '/');
  const char *end = strcmp(last, "/init.lua") == 0 ? last : strrchr(path, '.');
  luaL_gsub(L, lua_pushlstring(L, path, (size_t)(end - path)), "/", ".");
  lua_remove(L, -2);
}

void lunacl_preload(lua_State *L) {
  luaL_checkversion(L); /* A host with another version of Lua links, and would then crash. */
  luaL_checkstack(L, LUA_MINSTACK, "lunacl");
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  for (const EmbeddedFile *file = embedded_modules; file->name; file++) {
    push_module_name(L, file->name);
    lua_pushlightuserdata(L, (void *)file);
    lua_pushcclosure(L, l_load, 1);
    lua_rawset(L, -3);
  }
  lua_pushcfunction(L, luaopen_lunacl_core);
  lua_setfield(L, -2, "lunacl.core");
#if IMAGE_FILES
  lua_pushcfunction(L, luaopen_lunacl_codec);
  lua_setfield(L, -2, "lunacl.codec");
#endif
  lua_pop(L, 1);
}
