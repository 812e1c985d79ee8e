#include "os/windows_text.h"

#include <errno.h>
#include <wchar.h>

static int errno_of(DWORD error) {
  switch (error) {
  case ERROR_FILE_NOT_FOUND:
  case ERROR_PATH_NOT_FOUND:
  case ERROR_INVALID_DRIVE:
  case ERROR_BAD_NETPATH:
  case ERROR_BAD_NET_NAME: return ENOENT;
  case ERROR_ACCESS_DENIED:
  case ERROR_SHARING_VIOLATION:
  case ERROR_LOCK_VIOLATION:
  case ERROR_USER_MAPPED_FILE: return EACCES;
  case ERROR_FILE_EXISTS:
  case ERROR_ALREADY_EXISTS: return EEXIST;
  case ERROR_DISK_FULL:
  case ERROR_HANDLE_DISK_FULL: return ENOSPC;
  case ERROR_INVALID_NAME:
  case ERROR_BAD_PATHNAME: return EINVAL;
  case ERROR_FILENAME_EXCED_RANGE:
  case ERROR_INSUFFICIENT_BUFFER: return ENAMETOOLONG;
  case ERROR_DIRECTORY: return ENOTDIR;
  case ERROR_WRITE_PROTECT: return EROFS;
  case ERROR_TOO_MANY_OPEN_FILES: return EMFILE;
  case ERROR_NOT_ENOUGH_MEMORY:
  case ERROR_OUTOFMEMORY: return ENOMEM;
  default: return EIO;
  }
}

bool windows_fail(void) {
  errno = errno_of(GetLastError());
  return false;
}

bool windows_widen(const char *text, WidePath *wide) {
  const int capacity = ARRAYSIZE(wide->text);
  return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, wide->text, capacity) ||
         MultiByteToWideChar(CP_ACP, 0, text, -1, wide->text, capacity) || windows_fail();
}

bool windows_path(const char *path, WidePath *wide) {
  /* A folder's path must leave room for a name of twelve letters. */
  enum { LONGEST_PLAIN_PATH = MAX_PATH - 13 };
  WidePath full;
  if (!windows_widen(path, wide)) return false;
  DWORD length = GetFullPathNameW(wide->text, OS_PATH_CAPACITY, full.text, NULL);
  if (length >= OS_PATH_CAPACITY) {
    errno = ENAMETOOLONG;
    return false;
  }
  if (length <= LONGEST_PLAIN_PATH) return true;
  bool is_on_drive = full.text[1] == L':', has_prefix = !is_on_drive && wcschr(L"?.", full.text[2]);
  if (has_prefix) return true;
  wcscpy(wide->text, is_on_drive ? L"\\\\?\\" : L"\\\\?\\UNC");
  wcscat(wide->text, is_on_drive ? full.text : full.text + 1);
  return true;
}

bool windows_narrow(const wchar_t *wide, char *text, int capacity) {
  return WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, capacity, NULL, NULL) || windows_fail();
}
