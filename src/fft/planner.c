#include "fft/planner.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "base/loader.h"

/* VkFFT's context, device and queue are all the recording, and its other handles are records. */

static void *add_record(void *context, const void *bytes, size_t size, cl_int *status) {
  Recording *recording = context;
  char *copy = bytes ? malloc(size) : NULL;
  *status = CL_OUT_OF_HOST_MEMORY;
  if (recording->record_count == MOST_RECORDS || (bytes && !copy)) {
    free(copy);
    return NULL;
  }
  *status = CL_SUCCESS;
  Record *record = &recording->records[recording->record_count++];
  *record = (Record){.bytes = bytes ? memcpy(copy, bytes, size) : NULL, .size = size};
  return record;
}

static cl_int give_device_info(void *device, cl_device_info name, size_t size, void *value) {
  const Transform *transform = ((Recording *)device)->transform;
  switch (name) {
  case CL_DEVICE_VENDOR_ID: *(cl_uint *)value = (cl_uint)transform->vendor_id; break;
  case CL_DEVICE_MAX_WORK_GROUP_SIZE: *(size_t *)value = transform->group; break;
  case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: *(cl_uint *)value = 3; break;
  case CL_DEVICE_MAX_WORK_ITEM_SIZES: memcpy(value, transform->group_limits, size); break;
  case CL_DEVICE_LOCAL_MEM_SIZE: *(cl_ulong *)value = transform->local_bytes; break;
  default: return CL_INVALID_VALUE;
  }
  return CL_SUCCESS;
}

static cl_int set_argument(void *kernel, cl_uint place, size_t size, const void *value) {
  if (place >= FFT_PARAMETERS || size != sizeof(cl_mem)) return CL_INVALID_ARG_INDEX;
  memcpy(&((Record *)kernel)->arguments[place], value, size);
  return CL_SUCCESS;
}

static cl_int add_launch(void *queue, void *kernel, const size_t *global, const size_t *group) {
  Recording *recording = queue;
  if (recording->launch_count == MOST_LAUNCHES) return CL_OUT_OF_RESOURCES;
  RecordedLaunch *launch = &recording->launches[recording->launch_count++];
  launch->kernel = *(Record *)kernel;
  memcpy(launch->global, global, sizeof launch->global);
  memcpy(launch->group, group, sizeof launch->group);
  return CL_SUCCESS;
}

#define clCreateBuffer(context, flags, size, data, status) add_record(context, data, size, status)
#define clCreateProgramWithSource(context, count, text, size, status) \
  add_record(context, *(text), *(size), status)
#define clCreateKernel(program, name, status) (*(status) = CL_SUCCESS, (cl_kernel)(program))
#define clGetDeviceInfo(device, name, size, value, _) give_device_info(device, name, size, value)
#define clSetKernelArg set_argument
#define clEnqueueNDRangeKernel(queue, kernel, axes, offset, global, group, ...) \
  add_launch(queue, kernel, global, group)
#define clBuildProgram(...) CL_SUCCESS
#define clReleaseKernel(...) CL_SUCCESS
#define clReleaseMemObject(...) CL_SUCCESS
#define clReleaseProgram(...) CL_SUCCESS

/* It also plans the inner axis, which is not transformed. For a length with a large factor it then
   prepares Bluestein's algorithm, and nobody needs those results. */
#define clCreateCommandQueue(context, device, flags, status) \
  (*(status) = CL_SUCCESS, (cl_command_queue)(context))
#define clEnqueueWriteBuffer(...) CL_SUCCESS
#define clFinish(...) CL_SUCCESS
#define clReleaseCommandQueue(...) CL_SUCCESS

/* Only its own saved binaries need these. */
#define clCreateProgramWithBinary(...) (res = CL_INVALID_OPERATION, NULL)
#define clGetProgramBuildInfo(...) CL_INVALID_OPERATION
#define clGetProgramInfo(...) CL_INVALID_OPERATION

/* It would change the whole process's locale for every kernel, and may not restore it. */
#define setlocale(...) NULL
#define VKFFT_BACKEND 3
#include <vkFFT.h>
#undef setlocale

static VkFFTResult plan_and_launch(Recording *recording, VkFFTApplication *application) {
  const Transform *t = recording->transform;
  void *handle = recording;
  cl_int status = CL_SUCCESS;
  uint64_t size = t->outer * t->length * t->inner * (t->is_double ? 16 : 8);
  cl_mem input = add_record(handle, NULL, size, &status);
  cl_mem output = add_record(handle, NULL, size, &status);
  bool is_strided = t->inner > 1;
  VkFFTConfiguration configuration = {
      .device = (cl_device_id *)&handle,
      .context = (cl_context *)&handle,
      .FFTdim = is_strided ? 2 : 1,
      .size = {is_strided ? t->inner : t->length, is_strided ? t->length : 1, 1},
      .omitDimension = {is_strided},
      .numberBatches = t->outer,
      .doublePrecision = t->is_double,
      .useUint64 = size >> 32 != 0,
      .useLUT = 1, /* Its other way uses native_sin, which may be far from exact. */
      .makeForwardPlanOnly = !t->is_inverse,
      .makeInversePlanOnly = t->is_inverse,
      .aimThreads = t->aimed_group,
      .coalescedMemory = t->coalesced_bytes,
      .buffer = &output,
      .bufferSize = &size,
      .isInputFormatted = 1,
      .inputBuffer = &input,
      .inputBufferSize = &size};
  VkFFTResult result = initializeVkFFT(application, configuration);
  if (result != VKFFT_SUCCESS) return result;
  recording->launch_count = 0;
  VkFFTLaunchParams parameters = {.commandQueue = (cl_command_queue *)&handle};
  result = VkFFTAppend(application, t->is_inverse ? 1 : -1, &parameters);
  deleteVkFFT(application);
  return result;
}

int recording_make(Recording *recording, const Transform *transform) {
  recording->transform = transform;
  /* It writes the kernels' constants with printf, so a decimal comma would spoil them. */
  bool has_comma = strcmp(localeconv()->decimal_point, ".") != 0;
  char *locale = has_comma ? strdup(setlocale(LC_NUMERIC, NULL)) : NULL;
  if (has_comma && !locale) return VKFFT_ERROR_MALLOC_FAILED;
  if (locale) (void)setlocale(LC_NUMERIC, "C");
  VkFFTApplication application = {0};
  VkFFTResult result = plan_and_launch(recording, &application);
  if (locale) (void)setlocale(LC_NUMERIC, locale);
  free(locale);
  return (int)result;
}

void recording_clear(Recording *recording) {
  for (int i = 0; i < recording->record_count; i++) free(recording->records[i].bytes);
  recording->record_count = 0;
}
