/* OpenCL 2.1 or later, on a device that takes SPIR-V. */
#pragma once
#include "common.h"

#define CL_FUNCTIONS(row)                                                                                         \
  row(int, clGetPlatformIDs, (uint32_t, void **, uint32_t *))                                                     \
  row(int, clGetDeviceIDs, (void *, uint64_t, uint32_t, void **, uint32_t *))                                     \
  row(int, clGetDeviceInfo, (void *, uint32_t, size_t, void *, size_t *))                                         \
  row(void *, clCreateContext, (const intptr_t *, uint32_t, void *const *, void *, void *, int *))                \
  row(void *, clCreateCommandQueueWithProperties, (void *, void *, const uint64_t *, int *))                      \
  row(void *, clCreateBuffer, (void *, uint64_t, size_t, void *, int *))                                          \
  row(int, clReleaseMemObject, (void *))                                                                          \
  row(int, clEnqueueWriteBuffer, (void *, void *, uint32_t, size_t, size_t, const void *, uint32_t, void *, void *)) \
  row(int, clEnqueueReadBuffer, (void *, void *, uint32_t, size_t, size_t, void *, uint32_t, void *, void *))     \
  row(void *, clCreateProgramWithIL, (void *, const void *, size_t, int *))                                       \
  row(int, clBuildProgram, (void *, uint32_t, void *const *, const char *, void *, void *))                       \
  row(int, clGetProgramBuildInfo, (void *, void *, uint32_t, size_t, void *, size_t *))                           \
  row(int, clReleaseProgram, (void *))                                                                            \
  row(void *, clCreateKernel, (void *, const char *, int *))                                                      \
  row(int, clSetKernelArg, (void *, uint32_t, size_t, const void *))                                              \
  row(int, clEnqueueNDRangeKernel,                                                                                \
      (void *, void *, uint32_t, const size_t *, const size_t *, const size_t *, uint32_t, void *, void *))       \
  row(int, clFlush, (void *))                                                                                     \
  row(int, clFinish, (void *))
#define AS_CL_FIELD(result, name, parameters) result(*name) parameters;
#define AS_CL_NAME(result, name, parameters) #name " "

struct cl_functions {
  CL_FUNCTIONS(AS_CL_FIELD)
};
_Static_assert(sizeof(struct cl_functions) <= sizeof state.devices->functions, "the table holds them");

enum {
  CL_MEM_OBJECT_ALLOCATION_FAILURE = -4,
  CL_OUT_OF_RESOURCES = -5,
  CL_OUT_OF_HOST_MEMORY = -6,
  CL_INVALID_BUFFER_SIZE = -61,
  CL_TRUE = 1,
  CL_MEM_READ_WRITE = 1,
  CL_DEVICE_TYPE_CPU = 2,
  CL_DEVICE_TYPE_GPU = 4,
  CL_DEVICE_TYPE_ACCELERATOR = 8,
  CL_DEVICE_TYPE = 0x1000,
  CL_DEVICE_NAME = 0x102b,
  CL_DEVICE_DOUBLE_FP_CONFIG = 0x1032,
  CL_DEVICE_IL_VERSION = 0x105b,
  CL_CONTEXT_PLATFORM = 0x1084,
  CL_PROGRAM_BUILD_LOG = 0x1183,
};

#define cl (&state.devices[OPENCL])
#define cl_api ((const struct cl_functions *)cl->functions)

static bool cl_lacks_memory(int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY || status == CL_INVALID_BUFFER_SIZE;
}

/* A buffer may get its memory only when it is first used. */
static const char *cl_failure(int status, const char *task) {
  const char *cause = cl_lacks_memory(status) ? ": out of memory" : status == CL_OUT_OF_RESOURCES ? ": out of resources" : "";
  return status ? reason("OpenCL cannot %s%s (status %d)", task, cause, status) : NULL;
}

static void cl_check(int status, const char *task) {
  if (status) fail("%s", cl_failure(status, task));
}

/* Returns the platform of the first such device that takes SPIR-V. One that does not answer is passed over. */
static void *cl_find_device(uint64_t types) {
  void *platforms[16], *devices[16];
  uint32_t platform_count, device_count;
  if (cl_api->clGetPlatformIDs(LENGTH(platforms), platforms, &platform_count)) return NULL;
  for (int p = 0; p < least(platform_count, LENGTH(platforms)); p++) {
    if (cl_api->clGetDeviceIDs(platforms[p], types, LENGTH(devices), devices, &device_count)) continue;
    for (int d = 0; d < least(device_count, LENGTH(devices)); d++) {
      char languages[1024];
      if (cl_api->clGetDeviceInfo(devices[d], CL_DEVICE_IL_VERSION, sizeof languages, languages, NULL)) continue;
      if (strstr(languages, "SPIR-V")) return cl->id = devices[d], platforms[p];
    }
  }
  return NULL;
}

static const char *cl_open(bool is_asked_for) {
  const char *why = load_driver("libOpenCL.so.1", CL_FUNCTIONS(AS_CL_NAME), cl->functions,
                                "install Debian's package ocl-icd-libopencl1, and a driver for the device");
  if (why) return why;
  void *platform = cl_find_device(CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR);
  if (!platform && is_asked_for) platform = cl_find_device(CL_DEVICE_TYPE_CPU);
  if (!platform) return "no OpenCL device takes SPIR-V; for the CPU, install conda-forge's package pocl-cpu";
  uint64_t type;
  char name[1024];
  int status = cl_api->clGetDeviceInfo(cl->id, CL_DEVICE_TYPE, sizeof type, &type, NULL);
  if (!status) status = cl_api->clGetDeviceInfo(cl->id, CL_DEVICE_NAME, sizeof name, name, NULL);
  if (status) return cl_failure(status, "describe the device");
  snprintf(cl->model, sizeof cl->model, "%s", name);
  /* A CPU runs one work-item after another, so the indices of a launch must stay in its cache. */
  if (type & CL_DEVICE_TYPE_CPU) cl->threads = 63 * BLOCK, cl->indices = 16 * cl->threads;

  intptr_t properties[] = {CL_CONTEXT_PLATFORM, (intptr_t)platform, 0};
  cl->context = cl_api->clCreateContext(properties, 1, &cl->id, NULL, NULL, &status);
  if (!status) cl->compute = cl_api->clCreateCommandQueueWithProperties(cl->context, cl->id, NULL, &status);
  if (!status) cl->copy = cl_api->clCreateCommandQueueWithProperties(cl->context, cl->id, NULL, &status);
  return cl_failure(status, "make a context");
}

static void cl_nothing(void) {}

static void *cl_allocate(size_t bytes) {
  int status;
  void *buffer = cl_api->clCreateBuffer(cl->context, CL_MEM_READ_WRITE, bytes, NULL, &status);
  if (cl_lacks_memory(status)) return NULL;
  cl_check(status, "allocate memory");
  return buffer;
}

static void cl_release(void *buffer) { cl_check(cl_api->clReleaseMemObject(buffer), "free memory"); }

/* A blocking write only promises that its source is free again, not that another queue sees it. */
static void cl_write(void *buffer, size_t offset, const void *from, size_t bytes) {
  cl_check(cl_api->clEnqueueWriteBuffer(cl->copy, buffer, CL_TRUE, offset, bytes, from, 0, NULL, NULL), "copy to the device");
  cl_check(cl_api->clFinish(cl->copy), "copy to the device");
}

static void cl_read(void *to, void *buffer, size_t offset, size_t bytes) {
  cl_check(cl_api->clEnqueueReadBuffer(cl->copy, buffer, CL_TRUE, offset, bytes, to, 0, NULL, NULL), "copy from the device");
}

static const char *cl_build_log(void *program, int status) {
  size_t size = 0;
  char *log = cl_api->clGetProgramBuildInfo(program, cl->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size) ? NULL : calloc(size + 1, 1);
  bool has_log = log && !cl_api->clGetProgramBuildInfo(program, cl->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  const char *why = reason("OpenCL cannot build the kernels (status %d): %s", status, has_log ? log : "it gives no log");
  free(log);
  return why;
}

/* The second word of an image has its major and minor version in the middle bytes. A later version reads an earlier one. */
static bool cl_reads(const struct image *image, const char *languages) {
  for (int major, minor; (languages = strstr(languages, "SPIR-V_")); languages++)
    if (sscanf(languages, "SPIR-V_%d.%d", &major, &minor) == 2 && major == image->bytes[6] && minor >= image->bytes[5]) return true;
  return false;
}

static const char *cl_load(struct image *image) {
  uint64_t doubles;
  int status = cl_api->clGetDeviceInfo(cl->id, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof doubles, &doubles, NULL);
  char languages[1024];
  if (!status) status = cl_api->clGetDeviceInfo(cl->id, CL_DEVICE_IL_VERSION, sizeof languages, languages, NULL);
  if (status) return cl_failure(status, "describe the device");
  if (!cl_reads(image, languages))
    return reason("the kernels are SPIR-V %d.%d, and %s takes only %.200s", image->bytes[6], image->bytes[5], cl->model, languages);
  if (image->uses_doubles && !doubles)
    return reason("%s has no double precision, which the kernels of this file use; write them with float", cl->model);
  void *program = cl_api->clCreateProgramWithIL(cl->context, image->bytes, image->size, &status);
  if (status) return cl_failure(status, "read the kernels");
  if (!(status = cl_api->clBuildProgram(program, 1, &cl->id, "", NULL, NULL))) return image->loaded = program, NULL;
  const char *why = cl_build_log(program, status);
  cl_check(cl_api->clReleaseProgram(program), "free a program");
  return why;
}

static void *cl_find(void *loaded, const char *name) {
  int status;
  void *function = cl_api->clCreateKernel(loaded, name, &status);
  cl_check(status, "find a kernel");
  return function;
}

static void cl_launch(void *function, size_t threads, const struct value *values, size_t count) {
  const size_t group = BLOCK / 4;
  for (size_t i = 0; i < count; i++)
    cl_check(cl_api->clSetKernelArg(function, i, values[i].size, &values[i].integer), "pass an argument");
  cl_check(cl_api->clEnqueueNDRangeKernel(cl->compute, function, 1, NULL, &threads, &group, 0, NULL, NULL), "launch a kernel");
  cl_check(cl_api->clFlush(cl->compute), "launch a kernel");
}

static void cl_wait(void) { cl_check(cl_api->clFinish(cl->compute), "finish a kernel"); }

static const struct driver cl_driver = {cl_open, cl_nothing, cl_nothing, cl_allocate, cl_release, cl_write,
                                        cl_read, cl_load,    cl_find,    cl_launch,   cl_wait};
