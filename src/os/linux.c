/* What is particular to Linux. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "os/exit_hooks.h"
#include "os/posix.h"

const char os_name[] = "linux";

const char *const os_opencl_names[] = {"libOpenCL.so.1", "libOpenCL.so", NULL};
const char *const os_clblast_names[] = {"libclblast.so.1", NULL};
const char *const os_blas_names[] = {"libopenblas.so.0", NULL};
const char *const os_tiff_names[] = {"libtiff.so.6", NULL};
const char *const os_zip_names[] = {"libzip.so.5", "libzip.so.4", NULL};

const char os_opencl_advice[] = "install a loader and the driver of your GPU, or PoCL to run on "
                                "the CPU (Debian: ocl-icd-libopencl1 and pocl-opencl-icd)";

#ifdef __GLIBC__
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
int __cxa_thread_atexit_impl(void (*run)(void *), void *data, void *module);

static void run_exit_hooks_early(void *unused) {
  (void)unused;
  exit_hooks_run();
}

/* A driver that is still compiling crashes once its static objects are destroyed, and some of those
   go before any atexit handler of ours. The main thread's own destructors run first. See
   QUIRK_CRASHES_AT_EXIT. */
static void watch_main_thread(void) {
  static bool watching;
  if (syscall(SYS_gettid) != getpid() || watching) return;
  watching = true;
  __cxa_thread_atexit_impl(run_exit_hooks_early, NULL, &watching);
}
#else
static void watch_main_thread(void) {}
#endif

void os_add_exit_hook(OsExitHook *hook) {
  watch_main_thread();
  exit_hooks_add(hook);
}

void os_prefer_huge_pages(char *data, size_t size) {
  const size_t page = (size_t)2 << 20, skipped = (0 - (uintptr_t)data) % page;
  if (size >= 2 * page) madvise(data + skipped, (size - skipped) / page * page, MADV_HUGEPAGE);
}

const void *posix_main_program(void) {
  return (const void *)getauxval(AT_PHDR); /* NOLINT(performance-no-int-to-ptr) */
}

/* Such a path is a link in /proc. */
bool posix_is_descriptor_path(const char *path) {
  struct stat link, proc;
  return lstat(path, &link) == 0 && S_ISLNK(link.st_mode) && stat("/proc/self", &proc) == 0 &&
         link.st_dev == proc.st_dev;
}

/* Access control lists are extended attributes too. */
bool posix_copy_attributes(const char *path, int descriptor) {
  char names[4096], value[4096];
  fremovexattr(descriptor, "system.posix_acl_access"); /* The folder may have handed one down. */
  ssize_t length = listxattr(path, names, sizeof names);
  if (length < 0) return errno == ENOTSUP;
  for (const char *name = names; name < names + length; name += strlen(name) + 1) {
    ssize_t size = getxattr(path, name, value, sizeof value);
    if (size < 0 || fsetxattr(descriptor, name, value, size, 0) != 0) return false;
  }
  return true;
}

int posix_open_unnamed(void) {
  return memfd_create("lunacl", MFD_CLOEXEC);
}

bool posix_reserve(int descriptor, off_t size) {
  return size == 0 || fallocate(descriptor, FALLOC_FL_KEEP_SIZE, 0, size) == 0 ||
         errno == EOPNOTSUPP;
}
