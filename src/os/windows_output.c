/* Saving to a path. */
#include <errno.h>
#include <string.h>

#include "os/windows_files.h"
#include "os/windows_privacy.h"

/* `place` is a path in the folder that is to hold the file. */
static FILE *create_temporary(OsOutput *output, const char *place, SECURITY_ATTRIBUTES *security) {
  for (int attempt = 0;; attempt++) {
    snprintf(output->temporary, sizeof output->temporary, "%.*s.lunacl-%lu-%d",
             os_folder_length(place), place, GetCurrentProcessId(), attempt);
    HANDLE file = windows_open(output->temporary, GENERIC_WRITE, CREATE_NEW, security);
    if (file) return windows_stream(file, "wb");
    if (errno != EEXIST) break;
  }
  output->temporary[0] = '\0';
  return NULL;
}

static FILE *create_private_temporary(OsOutput *output, const char *place) {
  SECURITY_ATTRIBUTES security;
  if (!windows_private_attributes(&security)) return NULL;
  FILE *stream = create_temporary(output, place, &security);
  LocalFree(security.lpSecurityDescriptor);
  return stream;
}

/* The target is made absolute, since a path such as "D:a.npy" does not show its folder. */
static bool set_target(OsOutput *output, const char *path) {
  WidePath given, full;
  if (!windows_widen(path, &given)) return false;
  DWORD length = GetFullPathNameW(given.text, OS_PATH_CAPACITY, full.text, NULL);
  errno = length == 0 ? ENOENT : ENAMETOOLONG;
  return length > 0 && length < OS_PATH_CAPACITY &&
         windows_narrow(full.text, output->target, OS_PATH_CAPACITY);
}

static FILE *open_regular(OsOutput *output, const char *path, bool has_other_names) {
  if (!os_real_path(path, output->target)) return NULL;
  FILE *stream = has_other_names ? NULL : create_temporary(output, output->target, NULL);
  output->method = stream ? OUTPUT_RENAME : OUTPUT_COPY;
  if (stream) return stream;
  /* The contents wait in the folder for temporary files, which ends in a separator. */
  WidePath wide;
  char folder[OS_PATH_CAPACITY];
  if (!GetTempPathW(OS_PATH_CAPACITY, wide.text) && !windows_fail()) return NULL;
  if (!windows_narrow(wide.text, folder, sizeof folder)) return NULL;
  return create_private_temporary(output, folder);
}

FILE *os_output_open(OsOutput *output, const char *path) {
  HANDLE old = windows_open(path, GENERIC_WRITE | FILE_READ_ATTRIBUTES, OPEN_EXISTING, NULL);
  if (!old) {
    if (errno != ENOENT || !set_target(output, path)) return NULL;
    /* A link to a file that does not exist yet has attributes, and must stay a link. */
    WidePath wide;
    bool is_link =
        windows_path(path, &wide) && GetFileAttributesW(wide.text) != INVALID_FILE_ATTRIBUTES;
    output->method = is_link ? OUTPUT_COPY : OUTPUT_RENAME;
    return create_temporary(output, output->target, NULL);
  }
  BY_HANDLE_FILE_INFORMATION status;
  if (GetFileType(old) == FILE_TYPE_DISK && GetFileInformationByHandle(old, &status)) {
    CloseHandle(old);
    return open_regular(output, path, status.nNumberOfLinks > 1);
  }
  (void)fflush(stdout); /* The path may lead there, and what was printed comes first. */
  return windows_stream(old, "wb");
}

FILE *os_output_open_private(OsOutput *output, const char *path) {
  output->method = OUTPUT_RENAME;
  output->is_private = true;
  return set_target(output, path) ? create_private_temporary(output, output->target) : NULL;
}

static bool set_length(HANDLE file, LARGE_INTEGER length) {
  return SetFilePointerEx(file, length, NULL, FILE_BEGIN) && SetEndOfFile(file) &&
         SetFilePointerEx(file, (LARGE_INTEGER){.QuadPart = 0}, NULL, FILE_BEGIN);
}

/* The file grows first, so that a full disk is found before any old byte is lost. */
static bool overwrite(HANDLE target, HANDLE source) {
  LARGE_INTEGER length, former;
  if (!GetFileSizeEx(source, &length) || !GetFileSizeEx(target, &former)) return false;
  if (length.QuadPart > former.QuadPart && !set_length(target, length)) return false;
  char piece[1 << 14];
  for (DWORD count = 1, written = 0; count > 0;)
    if (!ReadFile(source, piece, sizeof piece, &count, NULL) ||
        !WriteFile(target, piece, count, &written, NULL))
      return false;
  return SetEndOfFile(target);
}

static bool copy_into_target(const OsOutput *output) {
  HANDLE source = windows_open(output->temporary, GENERIC_READ, OPEN_EXISTING, NULL);
  HANDLE target = source ? windows_open(output->target, GENERIC_WRITE, OPEN_ALWAYS, NULL) : NULL;
  bool is_done = target && (overwrite(target, source) || windows_fail());
  if (target) CloseHandle(target);
  if (source) CloseHandle(source);
  return is_done;
}

static bool rename_to_target(const OsOutput *output) {
  WidePath from, to;
  if (!windows_path(output->temporary, &from) || !windows_path(output->target, &to)) return false;
  bool is_new = GetFileAttributesW(to.text) == INVALID_FILE_ATTRIBUTES;
  if (is_new || output->is_private)
    return MoveFileExW(from.text, to.text, MOVEFILE_REPLACE_EXISTING) || windows_fail();
  /* Unlike a move, this keeps the old file's permissions, attributes and other streams. */
  return ReplaceFileW(to.text, from.text, NULL, 0, NULL, NULL) || windows_fail();
}

bool os_output_commit(OsOutput *output, FILE *stream) {
  if (fclose(stream) != 0) return false;
  if (output->method == OUTPUT_DIRECT) return true;
  if (output->method != OUTPUT_COPY && rename_to_target(output)) {
    output->temporary[0] = '\0';
    return true;
  }
  /* A file that another program has open can often be written, but not replaced. */
  return !output->is_private && copy_into_target(output);
}

void os_output_discard(OsOutput *output) {
  if (output->temporary[0]) os_remove_file(output->temporary);
  output->temporary[0] = '\0';
}
