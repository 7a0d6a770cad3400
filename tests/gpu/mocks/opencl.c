// A stand-in for libOpenCL with one GPU, which runs nothing. With MOCK_NO_DOUBLES it has no double precision.
#include "mock.h"

static char object;

#define STATUS(name) int name() { return planted_status(#name); }
#define OBJECT(name, ...) void *name(__VA_ARGS__, int *status) { return (*status = planted_status(#name)) ? NULL : &object; }

STATUS(clReleaseMemObject) STATUS(clEnqueueWriteBuffer) STATUS(clEnqueueReadBuffer) STATUS(clBuildProgram)
STATUS(clReleaseProgram) STATUS(clSetKernelArg) STATUS(clEnqueueNDRangeKernel) STATUS(clFlush) STATUS(clFinish)
OBJECT(clCreateContext, void *, uint32_t, void *, void *, void *)
OBJECT(clCreateCommandQueueWithProperties, void *, void *, void *)
OBJECT(clCreateBuffer, void *, uint64_t, size_t, void *)
OBJECT(clCreateProgramWithIL, void *, void *, size_t)
OBJECT(clCreateKernel, void *, void *)

int clGetPlatformIDs(uint32_t, void **platforms, uint32_t *count) { return *platforms = &object, *count = 1, planted_status(__func__); }
int clGetDeviceIDs(void *, uint64_t, uint32_t, void **devices, uint32_t *count) { return *devices = &object, *count = 1, planted_status(__func__); }

int clGetDeviceInfo(void *, uint32_t what, size_t size, void *value, size_t *) {
  if (what == 0x105b || what == 0x102b) snprintf(value, size, "%s", what == 0x105b ? getenv("MOCK_LANGUAGES") ?: "SPIR-V_1.0" : "Mock 0");
  else *(uint64_t *)value = what == 0x1000 ? 4 : getenv("MOCK_NO_DOUBLES") ? 0 : 63;
  return planted_status(__func__);
}

int clGetProgramBuildInfo(void *, void *, uint32_t, size_t size, void *value, size_t *needed) {
  if (needed) *needed = sizeof "the log";
  return snprintf(value, size, "the log"), 0;
}
