#include "base/quirks.h"

#include <lauxlib.h>
#include <stdlib.h>
#include <string.h>

enum { TEXT_CAPACITY = 1024 };

typedef struct {
  char platform[TEXT_CAPACITY], name[TEXT_CAPACITY], version[TEXT_CAPACITY];
  char driver_version[TEXT_CAPACITY];
  cl_device_type type;
} Identity;

static void identify(cl_device_id device, Identity *identity) {
  cl_platform_id platform = NULL;
  cl.GetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
  cl.GetPlatformInfo(platform, CL_PLATFORM_NAME, TEXT_CAPACITY - 1, identity->platform, NULL);
  cl.GetDeviceInfo(device, CL_DEVICE_NAME, TEXT_CAPACITY - 1, identity->name, NULL);
  cl.GetDeviceInfo(device, CL_DEVICE_VERSION, TEXT_CAPACITY - 1, identity->version, NULL);
  cl.GetDeviceInfo(device, CL_DRIVER_VERSION, TEXT_CAPACITY - 1, identity->driver_version, NULL);
  cl.GetDeviceInfo(device, CL_DEVICE_TYPE, sizeof identity->type, &identity->type, NULL);
}

/* A device can count as several drivers, as llvmpipe does under rusticl. */
static unsigned drivers_of(cl_device_id device) {
  Identity own = {0};
  identify(device, &own);
  bool is_cpu = own.type & CL_DEVICE_TYPE_CPU, is_gpu = own.type & CL_DEVICE_TYPE_GPU;
  unsigned drivers = 0;
  if (strcmp(own.platform, "Portable Computing Language") == 0)
    drivers |= DRIVER_POCL | (is_cpu && !is_gpu ? DRIVER_POCL_CPU : 0);
  if (drivers & DRIVER_POCL && strtol(own.driver_version, NULL, 10) < 7)
    drivers |= DRIVER_POCL_BEFORE_7;
  if (strstr(own.version, "pocl-remote")) drivers |= DRIVER_POCL_REMOTE;
  if (strstr(own.platform, "CUDA") && is_gpu) drivers |= DRIVER_NVIDIA;
  if (strstr(own.platform, "Intel") && is_cpu) drivers |= DRIVER_INTEL_CPU;
  if (strcmp(own.platform, "rusticl") == 0) drivers |= DRIVER_RUSTICL;
  if (strstr(own.name, "llvmpipe") == own.name) drivers |= DRIVER_LLVMPIPE;
  if (strcmp(own.platform, "Oclgrind") == 0) drivers |= DRIVER_OCLGRIND;
  return drivers;
}

bool device_has_quirk(cl_device_id device, Quirk quirk) {
#define QUIRK_DRIVERS(name, drivers, ...) drivers,
  static const unsigned affected[] = {QUIRKS(QUIRK_DRIVERS)};
  return affected[quirk] & drivers_of(device);
}

Quirk quirk_check(lua_State *L, int index) {
#define QUIRK_STRING(name, ...) #name,
  static const char *const names[] = {QUIRKS(QUIRK_STRING) NULL};
  return (Quirk)luaL_checkoption(L, index, NULL, names);
}
