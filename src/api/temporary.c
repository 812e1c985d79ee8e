#include "api/temporary.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/object.h"

typedef struct {
  bool exists;
  char path[PATH_MAX];
} Folder;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
  (void)status, (void)type, (void)place;
  (void)remove(path);
  return 0;
}

/* FTW_PHYS removes a link itself, and leaves alone what it points to. */
static void drop(void *self) {
  enum { MOST_OPEN_FOLDERS = 8 };
  const Folder *folder = self;
  if (folder->exists) nftw(folder->path, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static void push_path(lua_State *L, void *self) {
  lua_pushstring(L, ((Folder *)self)->path);
}

static const Field fields[] = {{"path", push_path}, {NULL, NULL}};

static const Kind folder_kind = {
    .name = "temporary folder", .size = sizeof(Folder), .drop = drop, .fields = fields};

/* (parent) gives a new private folder, which is removed with its contents when it is released. */
static int l_temporary_folder(lua_State *L) {
  const char *parent = luaL_checkstring(L, 1);
  Folder *folder = object_new(L, &folder_kind);
  snprintf(folder->path, sizeof folder->path, "%s/lunacl-XXXXXX", parent);
  folder->exists = mkdtemp(folder->path) != NULL;
  return folder->exists ? 1 : luaL_fileresult(L, 0, parent);
}

/* (target, path) */
static int l_make_link(lua_State *L) {
  const char *target = luaL_checkstring(L, 1), *path = luaL_checkstring(L, 2);
  return luaL_fileresult(L, symlink(target, path) == 0, path);
}

/* (path) gives it as an absolute path with no links in it. */
static int l_real_path(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  char resolved[PATH_MAX];
  if (!realpath(path, resolved)) return luaL_fileresult(L, 0, path);
  lua_pushstring(L, resolved);
  return 1;
}

void temporary_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"temporary_folder", l_temporary_folder},
                                       {"make_link", l_make_link},
                                       {"real_path", l_real_path},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  object_register(L, &folder_kind);
}
