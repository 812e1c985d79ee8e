#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "object.h"

static const char *check_path(lua_State *L, int index) {
  if (lua_type(L, index) != LUA_TSTRING)
    fail(L, "a path must be a string, got %s", describe(L, index));
  const char *path = lua_tostring(L, index);
  if (strlen(path) != lua_rawlen(L, index)) fail(L, "a path cannot contain a zero byte");
  return path;
}

static int push_failure(lua_State *L, const char *path, int number) {
  errno = number;
  return luaL_fileresult(L, 0, path);
}

static void close_file(void *self) {
  if (*(FILE **)self) fclose(*(FILE **)self);
}

static const Kind file_kind = {.name = "file", .size = sizeof(FILE *), .drop = close_file};

/* (path, most bytes) gives the contents, or nil and a message. */
static int l_read_file(lua_State *L) {
  const char *path = check_path(L, 1);
  size_t most = check_size(L, 2, "the size limit"), count = 0;
  FILE **file = object_new(L, &file_kind);
  lua_toclose(L, -1);
  *file = fopen(path, "rbe");
  if (!*file) return push_failure(L, path, errno);
  luaL_Buffer contents;
  luaL_buffinit(L, &contents);
  do {
    count = fread(luaL_prepbuffsize(&contents, BUFSIZ), 1, BUFSIZ, *file);
    luaL_addsize(&contents, count);
  } while (count == BUFSIZ && luaL_bufflen(&contents) <= most);
  int failure = ferror(*file) ? errno : luaL_bufflen(&contents) > most ? EFBIG : 0;
  luaL_pushresult(&contents);
  return failure ? push_failure(L, path, failure) : 1;
}

/* Closes the file, and gives 0 or the error number. */
static int write_and_close(int file, const char *data, size_t size) {
  int failure = file < 0 ? errno : 0;
  while (size > 0 && !failure) {
    ssize_t count = write(file, data, size);
    if (count < 0 && errno != EINTR) failure = errno;
    if (count > 0) data += count, size -= (size_t)count;
  }
  if (file >= 0 && close(file) != 0 && !failure) failure = errno;
  return failure;
}

/* Writes beside the file and renames, so that a failure leaves the old one whole. */
static int replace_file(const char *path, const struct stat *old, const char *data, size_t size) {
  char temporary[PATH_MAX + 64];
  const char *slash = strrchr(path, '/');
  int file = -1, folder_length = slash ? (int)(slash - path) + 1 : 0;
  if (folder_length > PATH_MAX) return ENAMETOOLONG;
  for (int attempt = 0; file < 0; attempt++) {
    snprintf(temporary, sizeof temporary, "%.*s.lunacl-%ld-%d", folder_length, path, (long)getpid(),
             attempt);
    file = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0 && errno != EEXIST) return errno;
  }
  if (old) fchmod(file, old->st_mode & 0777);
  int failure = write_and_close(file, data, size);
  if (!failure && rename(temporary, path) != 0) failure = errno;
  if (failure) unlink(temporary);
  return failure;
}

/* (path, contents) gives true, or nil and a message. */
static int l_write_file(lua_State *L) {
  const char *path = check_path(L, 1);
  size_t size;
  const char *data = luaL_checklstring(L, 2, &size);
  char target[PATH_MAX];
  struct stat old;
  int failure;
  if (stat(path, &old) != 0)
    failure = replace_file(path, NULL, data, size);
  else if (!S_ISREG(old.st_mode))
    failure = write_and_close(open(path, O_WRONLY | O_CLOEXEC), data, size);
  else if (access(path, W_OK) != 0 || !realpath(path, target))
    failure = errno;
  else
    failure = replace_file(target, &old, data, size);
  if (failure) return push_failure(L, path, failure);
  lua_pushboolean(L, true);
  return 1;
}

/* Wall time, from an arbitrary start. */
static int l_seconds(lua_State *L) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  lua_pushnumber(L, (double)now.tv_sec + 1e-9 * (double)now.tv_nsec);
  return 1;
}

/* An empty variable counts as unset. */
static int l_getenv(lua_State *L) {
  const char *value = getenv(luaL_checkstring(L, 1));
  lua_pushstring(L, value && *value ? value : NULL);
  return 1;
}

static int l_log(lua_State *L) {
  fputs(luaL_checkstring(L, 1), stderr);
  return 0;
}

void system_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"read_file", l_read_file},
                                       {"write_file", l_write_file},
                                       {"getenv", l_getenv},
                                       {"seconds", l_seconds},
                                       {"log", l_log},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  object_register(L, &file_kind);
}
