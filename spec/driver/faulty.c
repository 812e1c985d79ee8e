/* Stands between lunacl and the real drivers (as LUNACL_LIBRARY), and misbehaves on request:

     FAULT_OLD=1        the platform is OpenCL 1.1, and a later call jumps to a null entry
     FAULT_NO_QUEUE=1   the first device says it is a GPU, and refuses every queue
     FAULT_GROUP=n      devices claim large groups, but run at most n work-items in one
     FAULT_NO_DOUBLES=1 devices have no float64

   Built with -DBARE, it lacks every symbol that a loader may lack. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "loader.h"

/* Every argument of every call is an integer or a pointer, so one signature forwards them all. */
#define PARAMETERS \
  long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l, \
      long m, long n
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n
typedef long (*Call)(PARAMETERS);

static long setting(const char *name) {
  const char *value = getenv(name);
  return value ? strtol(value, NULL, 10) : 0;
}

static void *pointer(long argument) {
  return (void *)argument; /* NOLINT(performance-no-int-to-ptr) */
}

static long call_real(const char *name, PARAMETERS) {
  static void *loader;
  if (!loader) loader = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
  return ((Call)dlsym(loader, name))(ARGUMENTS);
}

/* Answers an info query, whose last three arguments these are. */
static long answer(const void *value, size_t size, long room, long destination, long needed) {
  if (needed) *(size_t *)pointer(needed) = size;
  if (destination && (size_t)room < size) return CL_INVALID_VALUE;
  if (destination) memcpy(pointer(destination), value, size);
  return CL_SUCCESS;
}

static bool is_later_than_1_1(const char *name) {
  static const char later[] =
      "clRetainDevice clReleaseDevice clGetKernelArgInfo clEnqueueFillBuffer clEnqueueFillImage "
      "clEnqueueMarkerWithWaitList clEnqueueBarrierWithWaitList clEnqueueMigrateMemObjects "
      "clCreateSubDevices clCompileProgram clLinkProgram clCreateProgramWithIL clSVMAlloc "
      "clSVMFree "
      "clSetKernelArgSVMPointer clCreateImage ";
  for (const char *found = later; (found = strstr(found, name)); found++)
    if (found[strlen(name)] == ' ') return true;
  return false;
}

static bool is_oversized(cl_uint dimensions, const size_t *group) {
  size_t size = 1;
  for (cl_uint axis = 0; group && axis < dimensions; axis++) size *= group[axis];
  return size > (size_t)setting("FAULT_GROUP");
}

#define IS(call) (strcmp(name, #call) == 0)

static long forward(const char *name, PARAMETERS) {
  static long first_device;
  cl_uint query = (cl_uint)b;
  if (setting("FAULT_OLD")) {
    if (is_later_than_1_1(name)) abort();
    if (IS(clGetPlatformInfo) && query == CL_PLATFORM_VERSION)
      return answer("OpenCL 1.1 old", 15, c, d, e);
    if (IS(clGetProgramInfo) && query == CL_PROGRAM_KERNEL_NAMES) return CL_INVALID_VALUE;
    if (IS(clBuildProgram) && strstr(pointer(d), "-cl-kernel-arg-info"))
      return CL_INVALID_BUILD_OPTIONS;
  }
  if (setting("FAULT_NO_QUEUE")) {
    if (IS(clGetDeviceInfo) && !first_device) first_device = a;
    if (IS(clGetDeviceInfo) && a == first_device && query == CL_DEVICE_TYPE)
      return answer(&(cl_device_type){CL_DEVICE_TYPE_GPU}, sizeof(cl_device_type), c, d, e);
    if (IS(clCreateCommandQueue) && b == first_device) {
      *(cl_int *)pointer(d) = CL_INVALID_VALUE;
      return 0;
    }
  }
  if (setting("FAULT_NO_DOUBLES") && IS(clGetDeviceInfo)) {
    if (query == CL_DEVICE_EXTENSIONS) return answer("", 1, c, d, e);
    if (query == CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE)
      return answer(&(cl_uint){0}, sizeof(cl_uint), c, d, e);
  }
  if (setting("FAULT_GROUP") && IS(clEnqueueNDRangeKernel) && is_oversized((cl_uint)c, pointer(f)))
    return CL_INVALID_WORK_GROUP_SIZE;
  return call_real(name, ARGUMENTS);
}

#define DEFINE_CALL(name) \
  __attribute__((visibility("default"))) long faulty##name(PARAMETERS) __asm__("cl" #name); \
  long faulty##name(PARAMETERS) { \
    return forward("cl" #name, ARGUMENTS); \
  }

REQUIRED_CALLS(DEFINE_CALL)
#ifdef BARE
DEFINE_CALL(EnqueueMarker)
#else
OPTIONAL_CALLS(DEFINE_CALL)
#endif
