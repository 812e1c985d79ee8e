/* Dynamic libraries. */
#include "os/os.h"

#include <dlfcn.h>

void *os_library_open(const char *name) {
  return dlopen(name, RTLD_NOW | RTLD_LOCAL);
}

void *os_library_symbol(void *library, const char *name) {
  return dlsym(library, name);
}

const char *os_library_error(void) {
  return dlerror();
}
