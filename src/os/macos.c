/* What is particular to macOS. */
#include <copyfile.h>
#include <errno.h>
#include <fcntl.h>
#include <mach-o/dyld.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/exit_hooks.h"
#include "os/posix.h"

const char os_name[] = "macos";

/* The framework is the driver too: there is no ICD loader. */
const char *const os_opencl_names[] = {"/System/Library/Frameworks/OpenCL.framework/OpenCL", NULL};
const char *const os_blas_names[] = {"/System/Library/Frameworks/Accelerate.framework/Accelerate",
                                     NULL};

/* The system does not search Homebrew's folders. */
#define WITH_HOMEBREW(name) name, "/opt/homebrew/lib/" name, "/usr/local/lib/" name, NULL
const char *const os_clblast_names[] = {WITH_HOMEBREW("libclblast.dylib")};
const char *const os_tiff_names[] = {WITH_HOMEBREW("libtiff.6.dylib")};
const char *const os_zip_names[] = {WITH_HOMEBREW("libzip.5.dylib")};

const char os_opencl_advice[] =
    "install PoCL (Homebrew: pocl) and name its loader in LUNACL_LIBRARY, "
    "since Apple's OpenCL may have no device in a virtual machine";

void os_add_exit_hook(OsExitHook *hook) {
  exit_hooks_add(hook);
}

/* Pages are 16 KiB on Apple silicon, and there are no larger ones to ask for. */
void os_prefer_huge_pages(char *data, size_t size) {
  (void)data, (void)size;
}

const void *posix_main_program(void) {
  return _dyld_get_image_header(0);
}

bool posix_is_descriptor_path(const char *path) {
  return strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0;
}

bool posix_copy_attributes(const char *path, int descriptor) {
  int source = open(path, O_RDONLY | O_CLOEXEC);
  if (source < 0) return false;
  bool is_done = fcopyfile(source, descriptor, NULL, COPYFILE_ACL | COPYFILE_XATTR) == 0;
  close(source);
  return is_done;
}

int posix_open_unnamed(void) {
  FILE *file = tmpfile();
  if (!file) return -1;
  int descriptor = fcntl(fileno(file), F_DUPFD_CLOEXEC, 0);
  (void)fclose(file);
  return descriptor;
}

bool posix_reserve(int descriptor, off_t size) {
  struct stat now;
  if (fstat(descriptor, &now) != 0) return false;
  fstore_t more = {
      .fst_flags = F_ALLOCATEALL, .fst_posmode = F_PEOFPOSMODE, .fst_length = size - now.st_size};
  return more.fst_length <= 0 || fcntl(descriptor, F_PREALLOCATE, &more) == 0 || errno != ENOSPC;
}
