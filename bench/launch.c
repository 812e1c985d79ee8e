/* The raw launch of bench/rows.lua from C, with its event: launch DEVICE_NAME */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { RUNS = 101, REPEATS = 1000, SIZE = 256, MOST = 16 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static cl_device_id find_device(const char *wanted) {
  cl_platform_id platforms[MOST];
  cl_uint platform_count = 0;
  clGetPlatformIDs(MOST, platforms, &platform_count);
  for (cl_uint p = 0; p < platform_count && p < MOST; p++) {
    cl_device_id devices[MOST];
    cl_uint count = 0;
    clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST, devices, &count);
    for (cl_uint d = 0; d < count && d < MOST; d++) {
      char name[256] = "";
      clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL);
      if (strcmp(name, wanted) == 0) return devices[d];
    }
  }
  return NULL;
}

int main(int argc, char **argv) {
  const char *source = "kernel void fill(float a, global float *x) { x[get_global_id(0)] = a; }";
  cl_device_id device = argc == 2 ? find_device(argv[1]) : NULL;
  if (!device) return 1;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  if (clBuildProgram(program, 0, NULL, "", NULL, NULL) != CL_SUCCESS) return 1;
  cl_kernel kernel = clCreateKernel(program, "fill", NULL);
  cl_mem x = clCreateBuffer(context, CL_MEM_READ_WRITE, SIZE * sizeof(float), NULL, NULL);

  double times[RUNS];
  for (int run = 0; run < RUNS; run++) {
    double start = now();
    for (int k = 0; k < REPEATS; k++) {
      cl_event event = NULL;
      clSetKernelArg(kernel, 0, sizeof(float), &(float){2});
      clSetKernelArg(kernel, 1, sizeof(cl_mem), &x);
      if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){SIZE}, NULL, 0, NULL, &event))
        return 1;
      clReleaseEvent(event);
    }
    clFinish(queue);
    times[run] = (now() - start) / REPEATS;
  }
  qsort(times, RUNS, sizeof *times, compare);
  printf("time launch C %.9f\n", times[RUNS / 2]);
  return 0;
}
