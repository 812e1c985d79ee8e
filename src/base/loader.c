#include "base/loader.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/os.h"

Api cl;

static void *open_library(char *reason, size_t capacity) {
  const char *chosen = getenv("LUNACL_LIBRARY");
  if (chosen && *chosen) {
    void *library = os_library_open(chosen);
    if (!library)
      snprintf(reason, capacity,
               "cannot open the OpenCL loader '%s' named by LUNACL_LIBRARY (%s); correct or unset "
               "that variable, or install a loader (Debian: ocl-icd-libopencl1)",
               chosen, os_library_error());
    return library;
  }
  for (size_t i = 0; os_opencl_names[i]; i++) {
    void *library = os_library_open(os_opencl_names[i]);
    if (library) return library;
  }
  snprintf(reason, capacity,
           "cannot open the OpenCL loader %s; install one, and a driver "
           "(Debian: ocl-icd-libopencl1 and pocl-opencl-icd)",
           os_opencl_names[0]);
  return NULL;
}

static bool bind_calls(void *library, char *reason, size_t capacity) {
#define CALL_ENTRY(name) {"cl" #name, offsetof(Api, name)},
  static const struct {
    const char *symbol;
    size_t offset;
  } required[] = {REQUIRED_CALLS(CALL_ENTRY)}, optional[] = {OPTIONAL_CALLS(CALL_ENTRY)};
#undef CALL_ENTRY
  for (size_t i = 0; i < COUNT_OF(required); i++) {
    void *entry = os_library_symbol(library, required[i].symbol);
    if (!entry) {
      snprintf(reason, capacity,
               "the OpenCL loader lacks %s; install a complete one (Debian: ocl-icd-libopencl1)",
               required[i].symbol);
      return false;
    }
    memcpy((char *)&cl + required[i].offset, &entry, sizeof entry);
  }
  for (size_t i = 0; i < COUNT_OF(optional); i++) {
    void *entry = os_library_symbol(library, optional[i].symbol);
    memcpy((char *)&cl + optional[i].offset, &entry, sizeof entry);
  }
  return true;
}

bool loader_open(char *reason, size_t capacity) {
  void *library = open_library(reason, capacity);
  return library && bind_calls(library, reason, capacity);
}

int platform_version(cl_platform_id platform) {
  char text[1024] = "";
  cl.GetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof text - 1, text, NULL);
  const char *digits = text + strlen("OpenCL ");
  if (!isdigit((unsigned char)digits[0]) || !isdigit((unsigned char)digits[2])) return 100;
  return (digits[0] - '0') * 100 + (digits[2] - '0') * 10;
}

int device_platform_version(cl_device_id device) {
  cl_platform_id platform = NULL;
  cl.GetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
  return platform ? platform_version(platform) : 100;
}
