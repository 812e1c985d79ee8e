/* Dynamic libraries. */
#include <string.h>

#include "os/windows_text.h"

const char *const os_opencl_names[] = {"OpenCL.dll", NULL};
const char *const os_clblast_names[] = {"clblast.dll", "libclblast.dll", NULL};
const char *const os_blas_names[] = {"libopenblas.dll", "openblas.dll", NULL};
const char *const os_tiff_names[] = {"libtiff-6.dll", "tiff.dll", NULL};
const char *const os_zip_names[] = {"libzip.dll", "zip.dll", NULL};

const char os_opencl_advice[] =
    "install the driver of your GPU, or Intel's OpenCL runtime to run on the CPU";

void *os_library_open(const char *name) {
  WidePath given, full;
  if (!windows_widen(name, &given)) return NULL;
  if (os_folder_length(name) == 0) return LoadLibraryW(given.text);
  /* The libraries that it needs are then looked for in its own folder too. */
  DWORD length = GetFullPathNameW(given.text, OS_PATH_CAPACITY, full.text, NULL);
  if (length == 0 || length >= OS_PATH_CAPACITY) return NULL;
  return LoadLibraryExW(full.text, NULL, LOAD_WITH_ALTERED_SEARCH_PATH);
}

void *os_library_symbol(void *library, const char *name) {
  return (void *)GetProcAddress(library, name);
}

const char *os_library_error(void) {
  static _Thread_local char text[512];
  wchar_t wide[sizeof text / 3];
  DWORD error = GetLastError();
  DWORD length = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, NULL,
                                error, 0, wide, ARRAYSIZE(wide), NULL);
  if (length == 0 || !windows_narrow(wide, text, sizeof text))
    snprintf(text, sizeof text, "error %lu", error);
  text[strcspn(text, "\r\n")] = '\0';
  return text;
}
