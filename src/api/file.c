#include "api/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/fields.h"
#include "memory/host.h"
#include "os/os.h"

typedef struct {
  FILE *stream;
  void *folder;
  char path[OS_PATH_CAPACITY];
  OsOutput output;
} File;

static void drop(void *self) {
  File *file = self;
  if (file->stream) (void)fclose(file->stream);
  if (file->folder) os_folder_close(file->folder);
  os_output_discard(&file->output);
}

static const Kind file_kind;

static File *file_check(lua_State *L, int index) {
  File *file = object_check(L, index, &file_kind);
  luaL_argcheck(L, file->stream, index, "closed");
  return file;
}

static const char *check_path(lua_State *L, int index) {
  if (lua_type(L, index) != LUA_TSTRING)
    fail(L, "a path must be a string, got %s", describe(L, index));
  const char *path = lua_tostring(L, index);
  if (strlen(path) != lua_rawlen(L, index)) fail(L, "a path cannot contain a zero byte");
  return path;
}

/* (path, "read" or "write" or "private") */
static int l_open_file(lua_State *L) {
  typedef enum { MODE_READ, MODE_WRITE, MODE_PRIVATE } Mode;
  static const char *const modes[] = {"read", "write", "private", NULL};
  const char *path = check_path(L, 1);
  Mode mode = (Mode)luaL_checkoption(L, 2, NULL, modes);
  File *file = object_new(L, &file_kind);
  errno = ENAMETOOLONG;
  if (strlen(path) >= OS_PATH_CAPACITY) return luaL_fileresult(L, 0, path);
  memcpy(file->path, path, strlen(path) + 1);
  file->stream = mode == MODE_READ    ? os_open_for_reading(path)
                 : mode == MODE_WRITE ? os_output_open(&file->output, path)
                                      : os_output_open_private(&file->output, path);
  return file->stream ? 1 : luaL_fileresult(L, 0, path);
}

Stream file_keep_stream(lua_State *L, int index, int keeper) {
  object_push_attachments(L, keeper);
  lua_pushvalue(L, index);
  lua_setfield(L, -2, "source");
  lua_pop(L, 1);
  if (lua_type(L, index) == LUA_TSTRING)
    return (Stream){.data = (char *)lua_tostring(L, index), .size = lua_rawlen(L, index)};
  return (Stream){.file = file_check(L, index)->stream, .size = check_size(L, index + 1, "a size")};
}

void file_check_kept(lua_State *L, int keeper) {
  object_push_attachments(L, keeper);
  if (lua_getfield(L, -1, "source") != LUA_TSTRING) file_check(L, lua_gettop(L));
  lua_pop(L, 2);
}

int file_read_with(lua_State *L, Reader read, void *source) {
  Host *host = host_test(L, 2);
  size_t count = check_size(L, host ? 3 : 2, "a count");
  luaL_Buffer text;
  if (host) {
    luaL_argcheck(L, count <= host_bytes(host), 3, "beyond the host memory");
    host_wait(L, host, WRITE);
  }
  const char *problem =
      read(source, host ? host->data : luaL_buffinitsize(L, &text, count), &count);
  if (problem) {
    luaL_pushfail(L);
    lua_pushstring(L, problem);
    return 2;
  }
  if (host)
    lua_pushinteger(L, (lua_Integer)count);
  else
    luaL_pushresultsize(&text, count);
  return 1;
}

static const char *read_file(void *self, void *data, size_t *size) {
  File *file = self;
  *size = fread(data, 1, *size, file->stream);
  return ferror(file->stream) ? strerror(errno) : NULL;
}

static int l_read(lua_State *L) {
  return file_read_with(L, read_file, file_check(L, 1));
}

/* (file, string or host) */
static int l_write(lua_State *L) {
  File *file = file_check(L, 1);
  Host *host = host_test(L, 2);
  size_t size = host ? host_bytes(host) : 0;
  if (host) host_wait(L, host, READ);
  const char *data = host ? host->data : luaL_checklstring(L, 2, &size);
  return luaL_fileresult(L, fwrite(data, 1, size, file->stream) == size, file->path);
}

static int l_commit(lua_State *L) {
  File *file = file_check(L, 1);
  bool is_done = os_output_commit(&file->output, file->stream);
  file->stream = NULL;
  return luaL_fileresult(L, is_done, file->path);
}

static const luaL_Reg methods[] = {
    {"read", l_read}, {"write", l_write}, {"commit", l_commit}, {NULL, NULL}};

static const Kind file_kind = {.name = "file", .size = sizeof(File), .drop = drop};

static const Interface file_interface = {.methods = methods};

/* (path) gives {size, time, is_private, identity} for a regular file, and else nothing. */
static int l_file_info(lua_State *L) {
  OsFileInfo info;
  if (!os_file_info(check_path(L, 1), &info)) return 0;
  lua_newtable(L);
  field_set_integer(L, "size", info.size);
  field_set_integer(L, "time", info.modified);
  lua_pushboolean(L, info.is_private);
  lua_setfield(L, -2, "is_private");
  lua_pushfstring(L, "%I:%I", (lua_Integer)info.device, (lua_Integer)info.number);
  lua_setfield(L, -2, "identity");
  return 1;
}

/* (path) gives the names in it; none if it cannot be read. */
static int l_list_folder(lua_State *L) {
  const char *path = check_path(L, 1);
  File *file = object_new(L, &file_kind);
  lua_toclose(L, -1);
  file->folder = os_folder_open(path);
  lua_newtable(L);
  for (const char *name; file->folder && (name = os_folder_next(file->folder));) {
    lua_pushstring(L, name);
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
  }
  return 1;
}

static int l_make_folder(lua_State *L) {
  const char *path = check_path(L, 1);
  return luaL_fileresult(L, os_make_folder(path), path);
}

static int l_remove_file(lua_State *L) {
  const char *path = check_path(L, 1);
  return luaL_fileresult(L, os_remove_file(path), path);
}

static int l_touch_file(lua_State *L) {
  const char *path = check_path(L, 1);
  return luaL_fileresult(L, os_touch_file(path), path);
}

void file_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"open_file", l_open_file},
                                       {"file_info", l_file_info},
                                       {"list_folder", l_list_folder},
                                       {"make_folder", l_make_folder},
                                       {"remove_file", l_remove_file},
                                       {"touch_file", l_touch_file},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  object_register(L, &file_kind, &file_interface);
}
