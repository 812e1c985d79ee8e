/* Converts between lunacl's text and errors, and those of Windows. */
#ifndef LUNACL_WINDOWS_TEXT_H
#define LUNACL_WINDOWS_TEXT_H

#include "os/os.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

enum { WINDOWS_SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };

typedef struct {
  wchar_t text[OS_PATH_CAPACITY + 128];
} WidePath;

/* Sets errno from the last error, and gives false. */
bool windows_fail(void);

/* These give false and set errno if they fail. `windows_path` also lifts the limit of MAX_PATH. */
bool windows_widen(const char *text, WidePath *wide);
bool windows_path(const char *path, WidePath *wide);
bool windows_narrow(const wchar_t *wide, char *text, int capacity);

#endif
