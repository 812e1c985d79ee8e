/* Stands between lunacl and the real drivers (as LUNACL_LIBRARY), and misbehaves on request:

     FAULT_OLD=1        the platform is OpenCL 1.1, and a later call jumps to a null entry
     FAULT_NO_QUEUE=1   the first device says it is a GPU, and refuses every queue
     FAULT_GROUP=n      devices claim large groups, but run at most n work-items in one
     FAULT_NO_DOUBLES=1 devices have no float64
     FAULT_ARGUMENTS=1  a kernel's arguments may take only the 1024 bytes that OpenCL promises
     FAULT_APPLE=1      as on Apple's GPUs: OpenCL 1.2, and no float64 or 64-bit atomics
     FAULT_BUILD_MILLISECONDS=n   each build takes so much longer

   As a Lua module, it fails chosen calls and allocations, and counts the handles that are held.
   Built with -DBARE, it lacks every symbol that a loader may lack. */
#include <lauxlib.h>
#include <stdlib.h>
#include <string.h>

#include "base/loader.h"
#include "os/os.h"

/* Every argument of every call is an integer or a pointer, so one signature forwards them all. */
#define PARAMETERS \
  intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f, intptr_t g, intptr_t h, \
      intptr_t i, intptr_t j, intptr_t k, intptr_t l, intptr_t m, intptr_t n
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n
typedef intptr_t (*Call)(PARAMETERS);

static intptr_t setting(const char *name) {
  const char *value = getenv(name);
  return value ? (intptr_t)strtol(value, NULL, 10) : 0;
}

static void *pointer(intptr_t argument) {
  return (void *)argument; /* NOLINT(performance-no-int-to-ptr) */
}

static intptr_t call_real(const char *name, PARAMETERS) {
  static void *loader;
  if (!loader) loader = os_library_open(os_opencl_names[0]);
  return ((Call)os_library_symbol(loader, name))(ARGUMENTS);
}

/* Answers an info query, whose last three arguments these are. */
static intptr_t answer(const void *value, size_t size, intptr_t capacity, intptr_t destination,
                       intptr_t needed) {
  if (needed) *(size_t *)pointer(needed) = size;
  if (destination && (size_t)capacity < size) return CL_INVALID_VALUE;
  if (destination) memcpy(pointer(destination), value, size);
  return CL_SUCCESS;
}

/* Each word of the list ends in a space. */
static bool is_listed(const char *name, const char *list) {
  for (const char *found = list; (found = strstr(found, name)); found++)
    if (found[strlen(name)] == ' ') return true;
  return false;
}

static bool is_later_than_1_2(const char *name) {
  return is_listed(name, "clCreateProgramWithIL clSVMAlloc clSVMFree clSetKernelArgSVMPointer ");
}

static bool is_later_than_1_1(const char *name) {
  return is_later_than_1_2(name) ||
         is_listed(name, "clRetainDevice clReleaseDevice clGetKernelArgInfo clEnqueueFillBuffer "
                         "clEnqueueFillImage clEnqueueMarkerWithWaitList clCreateSubDevices "
                         "clEnqueueBarrierWithWaitList clEnqueueMigrateMemObjects clCompileProgram "
                         "clLinkProgram clCreateImage ");
}

static bool is_oversized(cl_uint dimensions, const size_t *group) {
  size_t size = 1;
  for (cl_uint axis = 0; group && axis < dimensions; axis++) size *= group[axis];
  return size > (size_t)setting("FAULT_GROUP");
}

#define IS(call) (strcmp(name, #call) == 0)

#define ANSWER_TEXT(text) answer(text, sizeof(text), c, d, e)

static intptr_t query_as_apple(const char *name, PARAMETERS) {
  switch ((cl_uint)b) {
  case CL_PLATFORM_VERSION:
  case CL_DEVICE_VERSION: return ANSWER_TEXT("OpenCL 1.2 ");
  case CL_DEVICE_OPENCL_C_VERSION: return ANSWER_TEXT("OpenCL C 1.2 ");
  case CL_DEVICE_EXTENSIONS:
    return ANSWER_TEXT("cl_khr_byte_addressable_store cl_khr_3d_image_writes "
                       "cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics "
                       "cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics");
  case CL_DEVICE_DOUBLE_FP_CONFIG: return answer(&(cl_ulong){0}, sizeof(cl_ulong), c, d, e);
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE:
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE:
    return answer(&(cl_uint){0}, sizeof(cl_uint), c, d, e);
  default: break;
  }
  cl_uint last =
      IS(clGetDeviceInfo) ? CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT : CL_PLATFORM_EXTENSIONS;
  return (cl_uint)b > last ? CL_INVALID_VALUE : call_real(name, ARGUMENTS);
}

/* The real compiler has doubles and 64-bit atomics, so the source is told to refuse their names. */
static intptr_t create_as_apple(const char *name, PARAMETERS) {
  static const char refusals[] =
      "#undef cl_khr_fp64\n#undef __opencl_c_fp64\n#undef cl_khr_fp16\n"
      "#undef cl_khr_int64_base_atomics\n#undef cl_khr_int64_extended_atomics\n"
      "#undef atom_add\n#define atom_add no_64_bit_atomics\n"
      "#define double no_float64\n#define double2 no_float64\n#define double3 no_float64\n"
      "#define double4 no_float64\n#define double8 no_float64\n#define double16 no_float64\n"
      "#line 1\n";
  if ((cl_uint)b != 1) abort();
  const char *texts[] = {refusals, *(const char **)pointer(c)};
  size_t lengths[] = {sizeof refusals - 1, d ? *(size_t *)pointer(d) : 0};
  b = 2, c = (intptr_t)texts, d = (intptr_t)lengths;
  return call_real(name, ARGUMENTS);
}

static intptr_t build_as_apple(const char *name, PARAMETERS) {
  static const char added[] = "-cl-single-precision-constant ";
  const char *given = d ? pointer(d) : "";
  if (strstr(given, "-cl-std=CL2") || strstr(given, "-cl-std=CL3")) return CL_INVALID_BUILD_OPTIONS;
  size_t size = sizeof added + strlen(given);
  char *options = malloc(size);
  if (!options) return CL_OUT_OF_HOST_MEMORY;
  snprintf(options, size, "%s%s", added, given);
  d = (intptr_t)options;
  intptr_t status = call_real(name, ARGUMENTS);
  free(options);
  return status;
}

static intptr_t call_as_apple(const char *name, PARAMETERS) {
  if (is_later_than_1_2(name)) abort();
  if (IS(clGetPlatformInfo) || IS(clGetDeviceInfo)) return query_as_apple(name, ARGUMENTS);
  if (IS(clCreateProgramWithSource)) return create_as_apple(name, ARGUMENTS);
  if (IS(clBuildProgram) || IS(clCompileProgram)) return build_as_apple(name, ARGUMENTS);
  return call_real(name, ARGUMENTS);
}

static intptr_t forward(const char *name, PARAMETERS) {
  static intptr_t first_device;
  cl_uint query = (cl_uint)b;
  if (IS(clBuildProgram)) os_sleep(1000 * setting("FAULT_BUILD_MILLISECONDS"));
  if (setting("FAULT_OLD")) {
    if (is_later_than_1_1(name)) abort();
    if (IS(clGetPlatformInfo) && query == CL_PLATFORM_VERSION) return ANSWER_TEXT("OpenCL 1.1 old");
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
    if (query == CL_DEVICE_EXTENSIONS) return ANSWER_TEXT("");
    if (query == CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE)
      return answer(&(cl_uint){0}, sizeof(cl_uint), c, d, e);
  }
  if (setting("FAULT_ARGUMENTS")) {
    if (IS(clGetDeviceInfo) && query == CL_DEVICE_MAX_PARAMETER_SIZE)
      return answer(&(size_t){1024}, sizeof(size_t), c, d, e);
    if (IS(clSetKernelArg) && query >= 1024 / sizeof(cl_long)) return CL_INVALID_ARG_INDEX;
  }
  if (setting("FAULT_GROUP") && IS(clEnqueueNDRangeKernel) && is_oversized((cl_uint)c, pointer(f)))
    return CL_INVALID_WORK_GROUP_SIZE;
  return (setting("FAULT_APPLE") ? call_as_apple : call_real)(name, ARGUMENTS);
}

/* What is to fail: the calls or allocations from `first` to `last`, counted from its setting. */
typedef struct {
  lua_Integer count, first, last;
} Plot;

static Plot calls, allocations;
static lua_Integer handles;

static bool is_due(Plot *plot) {
  plot->count++;
  return plot->count >= plot->first && plot->count <= plot->last;
}

/* The positions, from 1, of a call's pointers for the status and for an event; 0 if it has none. */
typedef struct {
  const char *name;
  int status, event;
} Shape;

static Shape shape_of(const char *name) {
  /* clang-format off */
  static const Shape shapes[] = {
      {"clCreateContext", 6, 0}, {"clCreateCommandQueue", 4, 0}, {"clCreateBuffer", 5, 0},
      {"clCreateSubBuffer", 5, 0}, {"clCreateImage", 6, 0}, {"clCreateSampler", 5, 0},
      {"clCreateProgramWithSource", 5, 0}, {"clCreateProgramWithBinary", 7, 0},
      {"clCreateProgramWithIL", 4, 0}, {"clLinkProgram", 9, 0}, {"clCreateKernel", 3, 0},
      {"clCreateUserEvent", 2, 0}, {"clEnqueueMapBuffer", 10, 9}, {"clEnqueueMapImage", 12, 11},
      {"clEnqueueReadBuffer", 0, 9}, {"clEnqueueWriteBuffer", 0, 9}, {"clEnqueueCopyBuffer", 0, 9},
      {"clEnqueueReadBufferRect", 0, 14}, {"clEnqueueWriteBufferRect", 0, 14},
      {"clEnqueueCopyBufferRect", 0, 13}, {"clEnqueueFillBuffer", 0, 9},
      {"clEnqueueUnmapMemObject", 0, 6}, {"clEnqueueNDRangeKernel", 0, 9},
      {"clEnqueueMarkerWithWaitList", 0, 4}, {"clEnqueueBarrierWithWaitList", 0, 4},
      {"clEnqueueMigrateMemObjects", 0, 7}, {"clEnqueueCopyImageToBuffer", 0, 9},
      {"clEnqueueCopyBufferToImage", 0, 9}, {"clEnqueueFillImage", 0, 8}};
  /* clang-format on */
  for (size_t i = 0; i < COUNT_OF(shapes); i++)
    if (strcmp(shapes[i].name, name) == 0) return shapes[i];
  return (Shape){name, 0, 0};
}

static intptr_t fail_or_forward(const char *name, PARAMETERS) {
  const intptr_t arguments[] = {0, ARGUMENTS};
  const Shape shape = shape_of(name);
  cl_int *status = pointer(arguments[shape.status]);
  /* Nothing could be done about a release that failed. */
  bool is_release = strstr(name, "Release") || IS(clSVMFree) || IS(clEnqueueUnmapMemObject);
  if (calls.last > 0 && !is_release && is_due(&calls)) {
    if (status) *status = CL_OUT_OF_RESOURCES;
    return shape.status || IS(clSVMAlloc) ? 0 : CL_OUT_OF_RESOURCES;
  }
  intptr_t result = forward(name, ARGUMENTS);
  bool has_worked = shape.status ? result != 0 : (cl_int)result == CL_SUCCESS;
  if (!has_worked || strstr(name, "Device")) return result;
  handles += (shape.status && !shape.event) + (arguments[shape.event] != 0);
  handles += (strstr(name, "Retain") != NULL) - (strstr(name, "Release") != NULL);
  return result;
}

static lua_Alloc real_allocator;

static void *allocate(void *data, void *block, size_t former, size_t size) {
  bool grows = size > (block ? former : 0);
  return grows && is_due(&allocations) ? NULL : real_allocator(data, block, former, size);
}

/* ("calls" or "allocations", first, last, function) calls the function as pcall does, with those
   failing. Before the results it gives whether the first was reached. */
static int l_failing(lua_State *L) {
  Plot *plot = strcmp(luaL_checkstring(L, 1), "calls") == 0 ? &calls : &allocations;
  void *data = NULL;
  real_allocator = lua_getallocf(L, &data);
  *plot = (Plot){0, luaL_checkinteger(L, 2), luaL_checkinteger(L, 3)};
  lua_setallocf(L, allocate, data);
  int status = lua_pcall(L, 0, 1, 0);
  lua_setallocf(L, real_allocator, data);
  lua_pushboolean(L, plot->count >= plot->first);
  lua_pushboolean(L, status == LUA_OK);
  lua_pushvalue(L, -3);
  *plot = (Plot){0};
  return 3;
}

static int l_handles(lua_State *L) {
  lua_pushinteger(L, handles);
  return 1;
}

OS_EXPORT int luaopen_spec_faulty(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"failing", l_failing}, {"handles", l_handles}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}

#define DEFINE_CALL(name) \
  OS_EXPORT intptr_t faulty##name(PARAMETERS) __asm__("cl" #name); \
  intptr_t faulty##name(PARAMETERS) { \
    return fail_or_forward("cl" #name, ARGUMENTS); \
  }

REQUIRED_CALLS(DEFINE_CALL)
#ifdef BARE
DEFINE_CALL(EnqueueMarker)
#else
OPTIONAL_CALLS(DEFINE_CALL)
#endif
