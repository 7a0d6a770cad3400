/* CUDA's driver API and HIP's module API, which differ in little but their names. */
#pragma once
#include "common.h"

/* Each row: our name, CUDA's, HIP's, and the parameters. Both return 0 for success. */
#define GPU_FUNCTIONS(row)                                                                                          \
  row(init, cuInit, hipInit, (unsigned))                                                                            \
  row(get_device, cuDeviceGet, hipDeviceGet, (int *, int))                                                          \
  row(get_name, cuDeviceGetName, hipDeviceGetName, (char *, int, int))                                              \
  row(new_stream, cuStreamCreate, hipStreamCreateWithFlags, (void **, unsigned))                                    \
  row(wait, cuStreamSynchronize, hipStreamSynchronize, (void *))                                                    \
  row(allocate, cuMemAlloc_v2, hipMalloc, (void **, size_t))                                                        \
  row(release, cuMemFree_v2, hipFree, (void *))                                                                     \
  row(write, cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync, (void *, const void *, size_t, void *))                      \
  row(read, cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync, (void *, void *, size_t, void *))                             \
  row(load, cuModuleLoadData, hipModuleLoadData, (void **, const void *))                                           \
  row(find, cuModuleGetFunction, hipModuleGetFunction, (void **, void *, const char *))                             \
  row(launch, cuLaunchKernel, hipModuleLaunchKernel,                                                                \
      (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **, void **))
#define AS_FIELD(ours, cuda, hip, parameters) int(*ours) parameters;
#define AS_CUDA_NAME(ours, cuda, hip, parameters) #cuda " "
#define AS_HIP_NAME(ours, cuda, hip, parameters) #hip " "

struct gpu_functions {
  GPU_FUNCTIONS(AS_FIELD)
  union {
    struct {
      int (*describe)(int, const char **), (*retain)(void **, int), (*push)(void *), (*pop)(void **);
    } cuda;
    struct {
      const char *(*describe)(int);
      int (*current)(int *), (*select)(int);
    } hip;
  };
};
_Static_assert(sizeof(struct gpu_functions) <= sizeof state.devices->functions, "the table holds them");

enum { GPU_OUT_OF_MEMORY = 2, GPU_NON_BLOCKING_STREAM = 1 };

#define gpu (&state.devices[state.chosen])
#define gpu_api ((const struct gpu_functions *)gpu->functions)

static const char *gpu_failure(int status, const char *task) {
  const char *text = NULL;
  if (status == 0) return NULL;
  if (state.chosen == HIP) text = gpu_api->hip.describe(status);
  else if (gpu_api->cuda.describe(status, &text)) text = NULL;
  const char *name = state.chosen == HIP ? "HIP" : "CUDA";
  return reason("%s cannot %s: %s (status %d)", name, task, text ? text : "unknown error", status);
}

static void gpu_check(int status, const char *task) {
  if (status) fail("%s", gpu_failure(status, task));
}

/* The calling thread gets back the context or the device that it had. */
static void gpu_enter(void) {
  if (state.chosen == CUDA) return gpu_check(gpu_api->cuda.push(gpu->context), "enter its context");
  int previous;
  gpu_check(gpu_api->hip.current(&previous), "name the current device");
  gpu->context = (void *)(intptr_t)previous;
  gpu_check(gpu_api->hip.select(0), "select the device");
}

static void gpu_leave(void) {
  void *ours;
  gpu_check(state.chosen == CUDA ? gpu_api->cuda.pop(&ours) : gpu_api->hip.select((intptr_t)gpu->context),
            "restore the caller's device");
}

static const char *gpu_open(bool is_asked_for) {
  (void)is_asked_for;
  const char *why =
      state.chosen == CUDA
          ? load_driver("libcuda.so.1",
                        GPU_FUNCTIONS(AS_CUDA_NAME) "cuGetErrorString cuDevicePrimaryCtxRetain cuCtxPushCurrent_v2 "
                                                    "cuCtxPopCurrent_v2",
                        gpu->functions, "install NVIDIA's driver (Debian's package libcuda1)")
          : load_driver("libamdhip64.so.7 libamdhip64.so.6 libamdhip64.so.5 libamdhip64.so",
                        GPU_FUNCTIONS(AS_HIP_NAME) "hipGetErrorString hipGetDevice hipSetDevice", gpu->functions,
                        "install ROCm's HIP runtime (Debian's package libamdhip64-5)");
  int id;
  if (why || (why = gpu_failure(gpu_api->init(0), "start")) ||
      (why = gpu_failure(gpu_api->get_device(&id, 0), "find a device")) ||
      (why = gpu_failure(gpu_api->get_name(gpu->model, sizeof gpu->model, id), "name the device")) ||
      (state.chosen == CUDA && (why = gpu_failure(gpu_api->cuda.retain(&gpu->context, id), "make a context"))))
    return why;
  gpu_enter();
  why = gpu_failure(gpu_api->new_stream(&gpu->compute, GPU_NON_BLOCKING_STREAM), "make a stream");
  if (!why) why = gpu_failure(gpu_api->new_stream(&gpu->copy, GPU_NON_BLOCKING_STREAM), "make a stream");
  gpu_leave();
  return why;
}

static void *gpu_allocate(size_t bytes) {
  void *buffer;
  int status = gpu_api->allocate(&buffer, bytes);
  if (status == GPU_OUT_OF_MEMORY) return NULL;
  gpu_check(status, "allocate memory");
  return buffer;
}

static void gpu_release(void *buffer) { gpu_check(gpu_api->release(buffer), "free memory"); }

/* Even a copy that is called synchronous may return before it has arrived, so each waits for its stream. */
static void gpu_write(void *buffer, size_t offset, const void *from, size_t bytes) {
  gpu_check(gpu_api->write((char *)buffer + offset, from, bytes, gpu->copy), "copy to the device");
  gpu_check(gpu_api->wait(gpu->copy), "copy to the device");
}

static void gpu_read(void *to, void *buffer, size_t offset, size_t bytes) {
  gpu_check(gpu_api->read(to, (char *)buffer + offset, bytes, gpu->copy), "copy from the device");
  gpu_check(gpu_api->wait(gpu->copy), "copy from the device");
}

static const char *gpu_load(struct image *image) {
  void *loaded;
  const char *task = state.chosen == HIP ? "load the kernels (does --ad-amdgpu name this device?)" : "load the kernels";
  const char *why = gpu_failure(gpu_api->load(&loaded, image->bytes), task);
  if (!why) image->loaded = loaded;
  return why;
}

static void *gpu_find(void *loaded, const char *name) {
  void *function;
  gpu_check(gpu_api->find(&function, loaded, name), "find a kernel");
  return function;
}

/* The parameters go in one block, each at its own alignment, since older HIP takes them no other way. */
static void gpu_launch(void *function, size_t threads, const struct value *values, size_t count) {
  int64_t block[count];
  size_t size = 0;
  for (size_t i = 0; i < count; size += values[i++].size) {
    size = (size + values[i].size - 1) & -values[i].size;
    memcpy((char *)block + size, &values[i].integer, values[i].size);
  }
  void *pointer_key = (void *)1, *size_key = (void *)2, *end_key = (void *)(intptr_t)(state.chosen == HIP ? 3 : 0);
  void *extra[] = {pointer_key, block, size_key, &size, end_key};
  gpu_check(gpu_api->launch(function, threads / BLOCK, 1, 1, BLOCK, 1, 1, 0, gpu->compute, NULL, extra),
            "launch a kernel");
}

static void gpu_wait(void) { gpu_check(gpu_api->wait(gpu->compute), "finish a kernel"); }

static const struct driver gpu_driver = {gpu_open, gpu_enter, gpu_leave, gpu_allocate, gpu_release, gpu_write,
                                         gpu_read, gpu_load,  gpu_find,  gpu_launch,   gpu_wait};
