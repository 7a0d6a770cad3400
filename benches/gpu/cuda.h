// Loads PTX through NVIDIA's driver, which is found at run time.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void *cuda_library, *cuda_module;

static void *cuda_function(const char *name) {
  void *function = dlsym(cuda_library, name);
  if (!function) fprintf(stderr, "the driver lacks %s\n", name), exit(1);
  return function;
}

static void cuda_check(const char *name, int status) {
  if (status) fprintf(stderr, "%s failed with status %d\n", name, status), exit(1);
}

// Calls a function of the driver. Each argument must have the type of its parameter.
#define CUDA(name, ...) cuda_check(#name, ((int (*)())cuda_function(#name))(__VA_ARGS__))

static void cuda_start(const char *ptx_file) {
  if (!(cuda_library = dlopen("libcuda.so.1", RTLD_NOW))) fprintf(stderr, "%s\n", dlerror()), exit(1);
  int device;
  void *context;
  CUDA(cuInit, 0), CUDA(cuDeviceGet, &device, 0), CUDA(cuDevicePrimaryCtxRetain, &context, device);
  CUDA(cuCtxSetCurrent, context), CUDA(cuModuleLoad, &cuda_module, ptx_file);
}

static void cuda_launch(const char *name, int blocks, int columns, int rows, void **parameters) {
  void *kernel;
  CUDA(cuModuleGetFunction, &kernel, cuda_module, name);
  CUDA(cuLaunchKernel, kernel, blocks, 1, 1, columns, rows, 1, 0, NULL, parameters, NULL);
}
