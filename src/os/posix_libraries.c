/* Dynamic libraries. */
#include "os/os.h"

#include <dlfcn.h>

const char *const os_opencl_names[] = {
#ifdef __APPLE__
    "/System/Library/Frameworks/OpenCL.framework/OpenCL",
#endif
    "libOpenCL.so.1", "libOpenCL.so", NULL};

const char os_clblast_name[] = "libclblast.so.1", os_blas_name[] = "libopenblas.so.0";

void *os_library_open(const char *name) {
  return dlopen(name, RTLD_NOW | RTLD_LOCAL);
}

void *os_library_symbol(void *library, const char *name) {
  return dlsym(library, name);
}

const char *os_library_error(void) {
  return dlerror();
}
