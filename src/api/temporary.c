#include "api/temporary.h"

#include "base/object.h"

typedef struct {
  bool exists;
  char path[OS_PATH_CAPACITY];
} Folder;

static void drop(void *self) {
  const Folder *folder = self;
  if (folder->exists) os_remove_folder(folder->path);
}

static void push_path(lua_State *L, void *self) {
  lua_pushstring(L, ((Folder *)self)->path);
}

static const Field fields[] = {{"path", push_path}, {NULL, NULL}};

static const Kind folder_kind = {.name = "temporary folder", .size = sizeof(Folder), .drop = drop};

static const Interface folder_interface = {.fields = fields};

/* (parent) gives a new private folder, which is removed with its contents when it is released. */
static int l_temporary_folder(lua_State *L) {
  const char *parent = luaL_checkstring(L, 1);
  Folder *folder = object_new(L, &folder_kind);
  folder->exists = os_make_temporary_folder(parent, folder->path);
  return folder->exists ? 1 : luaL_fileresult(L, 0, parent);
}

/* (target, path) */
static int l_make_link(lua_State *L) {
  const char *target = luaL_checkstring(L, 1), *path = luaL_checkstring(L, 2);
  return luaL_fileresult(L, os_make_link(target, path), path);
}

/* (path) gives it as an absolute path with no links in it. */
static int l_real_path(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  char resolved[OS_PATH_CAPACITY];
  if (!os_real_path(path, resolved)) return luaL_fileresult(L, 0, path);
  lua_pushstring(L, resolved);
  return 1;
}

void temporary_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"temporary_folder", l_temporary_folder},
                                       {"make_link", l_make_link},
                                       {"real_path", l_real_path},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  object_register(L, &folder_kind, &folder_interface);
}
