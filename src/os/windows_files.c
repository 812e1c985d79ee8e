/* Files and folders. Saving is in windows_output.c. */
#include "os/windows_files.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>

#include "os/windows_privacy.h"

bool os_is_separator(char letter) {
  return letter == '/' || letter == '\\';
}

static bool has_attribute(const WidePath *path, DWORD attribute) {
  DWORD attributes = GetFileAttributesW(path->text);
  return attributes != INVALID_FILE_ATTRIBUTES && attributes & attribute;
}

HANDLE windows_open(const char *path, DWORD access, DWORD creation, SECURITY_ATTRIBUTES *security) {
  WidePath wide;
  if (!windows_path(path, &wide)) return NULL;
  /* A folder opens only with this flag, and only its name is ever wanted. */
  DWORD flags = access == 0 ? FILE_FLAG_BACKUP_SEMANTICS : FILE_ATTRIBUTE_NORMAL;
  HANDLE file = CreateFileW(wide.text, access, WINDOWS_SHARE_ALL, security, creation, flags, NULL);
  if (file != INVALID_HANDLE_VALUE) return file;
  windows_fail();
  if (has_attribute(&wide, FILE_ATTRIBUTE_DIRECTORY)) errno = EISDIR;
  return NULL;
}

FILE *windows_stream(HANDLE file, const char *mode) {
  if (!file) return NULL;
  int access = mode[0] == 'r' ? _O_RDONLY : _O_WRONLY;
  int descriptor = _open_osfhandle((intptr_t)file, access | _O_BINARY | _O_NOINHERIT);
  FILE *stream = descriptor < 0 ? NULL : _fdopen(descriptor, mode);
  if (descriptor < 0) CloseHandle(file);
  if (descriptor >= 0 && !stream) _close(descriptor);
  return stream;
}

FILE *os_open_for_reading(const char *path) {
  return windows_stream(windows_open(path, GENERIC_READ, OPEN_EXISTING, NULL), "rb");
}

static int64_t joined(DWORD high, DWORD low) {
  return (int64_t)((uint64_t)high << 32 | low);
}

bool os_seek(FILE *stream, int64_t position) {
  return _fseeki64(stream, position, SEEK_SET) == 0;
}

bool os_file_info(const char *path, OsFileInfo *info) {
  /* Windows counts tenths of a microsecond from 1601. */
  const int64_t ticks_per_second = 10000000, seconds_before_1970 = 11644473600;
  WidePath wide;
  /* Opening a pipe would use up its connection, so the attributes are asked first. */
  if (!windows_path(path, &wide) || GetFileAttributesW(wide.text) == INVALID_FILE_ATTRIBUTES)
    return false;
  HANDLE file = windows_open(path, FILE_READ_ATTRIBUTES | READ_CONTROL, OPEN_EXISTING, NULL);
  if (!file) return false;
  BY_HANDLE_FILE_INFORMATION status;
  bool is_regular = GetFileType(file) == FILE_TYPE_DISK &&
                    GetFileInformationByHandle(file, &status) &&
                    !(status.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY);
  if (is_regular) {
    FILETIME time = status.ftLastWriteTime;
    int64_t ticks = joined(time.dwHighDateTime, time.dwLowDateTime);
    *info = (OsFileInfo){.size = joined(status.nFileSizeHigh, status.nFileSizeLow),
                         .modified = ticks / ticks_per_second - seconds_before_1970,
                         .device = status.dwVolumeSerialNumber,
                         .number = joined(status.nFileIndexHigh, status.nFileIndexLow),
                         .is_private = windows_is_private(file)};
  }
  CloseHandle(file);
  return is_regular;
}

static bool make_new_folder(const char *path) {
  WidePath wide;
  SECURITY_ATTRIBUTES security;
  if (!windows_path(path, &wide) || !windows_private_attributes(&security)) return false;
  bool is_made = CreateDirectoryW(wide.text, &security) || windows_fail();
  LocalFree(security.lpSecurityDescriptor);
  /* For the root of a drive, the error is that access is denied. */
  if (!is_made && has_attribute(&wide, FILE_ATTRIBUTE_DIRECTORY)) errno = EEXIST;
  return is_made;
}

bool os_make_folder(const char *path) {
  return make_new_folder(path) || errno == EEXIST;
}

bool os_remove_file(const char *path) {
  WidePath wide;
  return windows_path(path, &wide) && (DeleteFileW(wide.text) || windows_fail() || errno == ENOENT);
}

bool os_touch_file(const char *path) {
  HANDLE file = windows_open(path, FILE_WRITE_ATTRIBUTES, OPEN_EXISTING, NULL);
  if (!file) return false;
  FILETIME now;
  GetSystemTimeAsFileTime(&now);
  bool is_done = SetFileTime(file, NULL, NULL, &now) || windows_fail();
  CloseHandle(file);
  return is_done;
}

bool os_make_link(const char *target, const char *path) {
  (void)target, (void)path;
  errno = ENOSYS;
  return false;
}

/* Removes the prefix that lifts the limit on a path's length. */
static const wchar_t *without_prefix(wchar_t *path) {
  if (wcsncmp(path, L"\\\\?\\UNC\\", 8) != 0) return path + (wcsncmp(path, L"\\\\?\\", 4) ? 0 : 4);
  path[6] = L'\\';
  return path + 6;
}

bool os_real_path(const char *path, char *resolved) {
  HANDLE file = windows_open(path, 0, OPEN_EXISTING, NULL);
  if (!file) return false;
  WidePath given, real;
  DWORD length = GetFinalPathNameByHandleW(file, real.text, OS_PATH_CAPACITY, 0);
  CloseHandle(file);
  /* Some file systems, such as those of RAM disks, know no final names. */
  if (length == 0 && windows_path(path, &given))
    length = GetFullPathNameW(given.text, OS_PATH_CAPACITY, real.text, NULL);
  errno = ENAMETOOLONG;
  if (length == 0 || length >= OS_PATH_CAPACITY) return false;
  if (!windows_narrow(without_prefix(real.text), resolved, OS_PATH_CAPACITY)) return false;
  for (char *separator = resolved; (separator = strchr(separator, '\\'));) *separator = '/';
  return true;
}

bool os_make_temporary_folder(const char *parent, char *path) {
  /* The name need not be hard to guess, since a folder that exists is never taken. */
  for (unsigned attempt = 0;; attempt++) {
    snprintf(path, OS_PATH_CAPACITY, "%s/lunacl-%lu-%llu-%u", parent, GetCurrentProcessId(),
             GetTickCount64(), attempt);
    if (make_new_folder(path)) return true;
    if (errno != EEXIST) return false;
  }
}

typedef struct {
  HANDLE search;
  WIN32_FIND_DATAW entry;
  bool is_at_start;
  char name[3 * MAX_PATH + 1];
} Listing;

void *os_folder_open(const char *path) {
  char pattern[OS_PATH_CAPACITY + 2];
  WidePath wide;
  errno = ENOENT;
  if (!*path || snprintf(pattern, sizeof pattern, "%s/*", path) >= (int)sizeof pattern ||
      !windows_path(pattern, &wide))
    return NULL;
  Listing *listing = malloc(sizeof *listing);
  if (!listing) return NULL;
  listing->is_at_start = true;
  listing->search = FindFirstFileW(wide.text, &listing->entry);
  if (listing->search != INVALID_HANDLE_VALUE) return listing;
  windows_fail();
  free(listing);
  return NULL;
}

const char *os_folder_next(void *folder) {
  Listing *listing = folder;
  if (!listing->is_at_start && !FindNextFileW(listing->search, &listing->entry)) return NULL;
  listing->is_at_start = false;
  bool is_named = windows_narrow(listing->entry.cFileName, listing->name, sizeof listing->name);
  return is_named ? listing->name : NULL;
}

void os_folder_close(void *folder) {
  FindClose(((Listing *)folder)->search);
  free(folder);
}

/* A WidePath is large, so these keep theirs out of the recursion. */
static bool is_link(const char *path) {
  WidePath wide;
  return windows_path(path, &wide) && has_attribute(&wide, FILE_ATTRIBUTE_REPARSE_POINT);
}

static void remove_entry(const char *path) {
  WidePath wide;
  if (windows_path(path, &wide) && !RemoveDirectoryW(wide.text)) DeleteFileW(wide.text);
}

void os_remove_folder(const char *path) {
  void *folder = is_link(path) ? NULL : os_folder_open(path);
  char *inner = folder ? malloc(OS_PATH_CAPACITY) : NULL;
  for (const char *name; inner && (name = os_folder_next(folder));)
    if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
        snprintf(inner, OS_PATH_CAPACITY, "%s/%s", path, name) < OS_PATH_CAPACITY)
      os_remove_folder(inner);
  free(inner);
  if (folder) os_folder_close(folder);
  remove_entry(path);
}
