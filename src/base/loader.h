/* The OpenCL loader, opened at run time. Its function table is shared by all Lua states. */
#ifndef LUNACL_LOADER_H
#define LUNACL_LOADER_H

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#define REQUIRED_CALLS(X) \
  X(GetPlatformIDs) X(GetPlatformInfo) X(GetDeviceIDs) X(GetDeviceInfo) \
  X(CreateContext) X(RetainContext) X(ReleaseContext) X(GetContextInfo) \
  X(CreateCommandQueue) X(RetainCommandQueue) X(ReleaseCommandQueue) X(GetCommandQueueInfo) \
  X(Flush) X(Finish) \
  X(CreateBuffer) X(RetainMemObject) X(ReleaseMemObject) X(GetMemObjectInfo) \
  X(EnqueueReadBuffer) X(EnqueueWriteBuffer) X(EnqueueCopyBuffer) \
  X(EnqueueMapBuffer) X(EnqueueUnmapMemObject) \
  X(CreateProgramWithSource) X(CreateProgramWithBinary) X(BuildProgram) X(RetainProgram) \
  X(ReleaseProgram) X(GetProgramInfo) X(GetProgramBuildInfo) \
  X(CreateKernel) X(CreateKernelsInProgram) X(RetainKernel) X(ReleaseKernel) X(SetKernelArg) \
  X(GetKernelInfo) X(GetKernelWorkGroupInfo) X(EnqueueNDRangeKernel) \
  X(WaitForEvents) X(RetainEvent) X(ReleaseEvent) X(GetEventInfo) X(GetEventProfilingInfo)

/* A loader or a platform may lack these: ask OFFERS before each use. */
#define OPTIONAL_CALLS(X) \
  X(EnqueueMarker) X(EnqueueBarrier) X(EnqueueWaitForEvents) X(EnqueueNativeKernel) \
  X(CreateSubBuffer) X(CreateUserEvent) X(SetUserEventStatus) \
  X(RetainDevice) X(ReleaseDevice) X(GetKernelArgInfo) X(EnqueueFillBuffer) \
  X(EnqueueMarkerWithWaitList) X(EnqueueBarrierWithWaitList) \
  X(EnqueueReadBufferRect) X(EnqueueWriteBufferRect) X(EnqueueCopyBufferRect) \
  X(EnqueueMigrateMemObjects) X(CreateSubDevices) \
  X(CompileProgram) X(LinkProgram) X(CreateProgramWithIL) \
  X(GetKernelSubGroupInfo) X(SVMAlloc) X(SVMFree) X(SetKernelArgSVMPointer) \
  X(CreateImage) X(CreateImage2D) X(CreateImage3D) X(GetImageInfo) X(GetSupportedImageFormats) \
  X(EnqueueCopyImageToBuffer) X(EnqueueCopyBufferToImage) X(EnqueueFillImage) X(EnqueueMapImage) \
  X(CreateSampler) X(RetainSampler) X(ReleaseSampler) X(GetSamplerInfo)
/* clang-format on */

typedef struct {
#define DECLARE_CALL(name) __typeof__(&cl##name) name; /* NOLINT(bugprone-macro-parentheses) */
  REQUIRED_CALLS(DECLARE_CALL)
  OPTIONAL_CALLS(DECLARE_CALL)
#undef DECLARE_CALL
} Api;

extern Api cl;

/* A symbol in the loader proves nothing: an older platform's entry behind it may be null. */
#define OFFERS(version, since, call) ((version) >= (since) && cl.call != NULL)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Opens the library that the environment variable names, or else the first of the usual names. */
void *loader_find_library(const char *variable, const char *const *names);

/* A table of a library's functions has a LIBRARY_MEMBER for each, and a LibraryCall that places it.
 */
#define LIBRARY_MEMBER(name) __typeof__(&name) name; /* NOLINT(bugprone-macro-parentheses) */
typedef struct {
  const char *symbol;
  size_t offset;
} LibraryCall;

/* Fills a table, and gives the first symbol that the library lacks, or NULL. */
const char *loader_bind(void *library, const LibraryCall *calls, size_t count, void *table);

/* Fills the table `cl`, or says in `reason` why it cannot. Use `runtime_load_opencl`, which calls
   this once for the process. */
bool loader_open(char *reason, size_t capacity);

/* The platform's OpenCL version, as 110, 120, 300... */
int platform_version(cl_platform_id platform);
int device_platform_version(cl_device_id device);

#endif
