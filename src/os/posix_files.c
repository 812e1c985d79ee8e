/* Files and folders. Saving is in posix_output.c. */
#include "os/os.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(OS_PATH_CAPACITY >= PATH_MAX, "realpath needs PATH_MAX bytes");

bool os_is_separator(char letter) {
  return letter == '/';
}

FILE *os_open_for_reading(const char *path) {
  return fopen(path, "rbe");
}

bool os_seek(FILE *stream, int64_t position) {
  return fseeko(stream, position, SEEK_SET) == 0;
}

bool os_file_info(const char *path, OsFileInfo *info) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return false;
  *info = (OsFileInfo){.size = status.st_size,
                       .modified = status.st_mtime,
                       .device = (int64_t)status.st_dev,
                       .number = (int64_t)status.st_ino,
                       .is_private =
                           status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH))};
  return true;
}

bool os_make_folder(const char *path) {
  return mkdir(path, 0700) == 0 || errno == EEXIST;
}

bool os_remove_file(const char *path) {
  return unlink(path) == 0 || errno == ENOENT;
}

bool os_touch_file(const char *path) {
  return utimensat(AT_FDCWD, path, NULL, 0) == 0;
}

bool os_make_link(const char *target, const char *path) {
  return symlink(target, path) == 0;
}

bool os_real_path(const char *path, char *resolved) {
  return realpath(path, resolved) != NULL;
}

bool os_make_temporary_folder(const char *parent, char *path) {
  snprintf(path, OS_PATH_CAPACITY, "%s/lunacl-XXXXXX", parent);
  return mkdtemp(path) != NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
  (void)status, (void)type, (void)place;
  (void)remove(path);
  return 0;
}

void os_remove_folder(const char *path) {
  enum { MOST_OPEN_FOLDERS = 8 };
  nftw(path, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

void *os_folder_open(const char *path) {
  return opendir(path);
}

const char *os_folder_next(void *folder) {
  const struct dirent *entry = readdir(folder);
  return entry ? entry->d_name : NULL;
}

void os_folder_close(void *folder) {
  closedir(folder);
}
