#include "base/loader.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "os/os.h"

Api cl;

void *loader_find_library(const char *variable, const char *const *names) {
  const char *chosen = os_getenv(variable);
  if (chosen) return os_library_open(chosen);
  void *library = NULL;
  for (; !library && *names; names++) library = os_library_open(*names);
  return library;
}

static void *open_library(char *reason, size_t capacity) {
  void *library = loader_find_library("LUNACL_LIBRARY", os_opencl_names);
  if (library) return library;
  const char *cause = os_library_error(), *chosen = os_getenv("LUNACL_LIBRARY");
  if (chosen)
    snprintf(reason, capacity,
             "cannot open the OpenCL loader '%s' named by LUNACL_LIBRARY (%s); correct or unset "
             "that variable, or %s",
             chosen, cause, os_opencl_advice);
  else
    snprintf(reason, capacity, "cannot open the OpenCL loader %s; %s", os_opencl_names[0],
             os_opencl_advice);
  return NULL;
}

const char *loader_bind(void *library, const LibraryCall *calls, size_t count, void *table) {
  const char *missing = NULL;
  for (size_t i = 0; i < count; i++) {
    void *entry = os_library_symbol(library, calls[i].symbol);
    if (!entry && !missing) missing = calls[i].symbol;
    memcpy((char *)table + calls[i].offset, &entry, sizeof entry);
  }
  return missing;
}

static bool bind_calls(void *library, char *reason, size_t capacity) {
#define CALL_ENTRY(name) {"cl" #name, offsetof(Api, name)},
  static const LibraryCall required[] = {REQUIRED_CALLS(CALL_ENTRY)};
  static const LibraryCall optional[] = {OPTIONAL_CALLS(CALL_ENTRY)};
#undef CALL_ENTRY
  const char *missing = loader_bind(library, required, COUNT_OF(required), &cl);
  if (missing)
    snprintf(reason, capacity, "the OpenCL loader lacks %s; %s", missing, os_opencl_advice);
  loader_bind(library, optional, COUNT_OF(optional), &cl);
  return !missing;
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
