/* What windows_output.c shares with windows_files.c. Both set errno if they fail. */
#ifndef LUNACL_WINDOWS_FILES_H
#define LUNACL_WINDOWS_FILES_H

#include "os/windows_text.h"

/* Opens a file as CreateFile does, and leaves others free to replace it. Gives NULL if it fails. */
HANDLE windows_open(const char *path, DWORD access, DWORD creation, SECURITY_ATTRIBUTES *security);

/* Makes a binary stream, "rb" or "wb", which takes the handle over. */
FILE *windows_stream(HANDLE file, const char *mode);

#endif
