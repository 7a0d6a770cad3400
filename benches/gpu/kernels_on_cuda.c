// Runs the checks of the tests' CUDA kernels on a GPU. The argument is their PTX.
#include "../../tests/gpu/kernels/check.h"
#include "cuda.h"

static void launch(const char *name, int rows, double **arrays, int count) {
  static void *buffers[4];
  const size_t bytes = N * sizeof(double);
  void *parameters[5];
  for (int i = 0; i < count; i++) {
    if (!buffers[i]) CUDA(cuMemAlloc_v2, &buffers[i], bytes);
    CUDA(cuMemcpyHtoD_v2, buffers[i], arrays[i], bytes), parameters[i] = &buffers[i];
  }
  parameters[count] = &(int){N};
  cuda_launch(name, BLOCKS, THREADS / rows, rows, parameters);
  for (int i = 0; i < count; i++) CUDA(cuMemcpyDtoH_v2, arrays[i], buffers[i], bytes);
}

int main(int argc, char **argv) {
  cuda_start(argv[argc - 1]);
  check_all((char *[]){"shuffled", "irregular", "in_step", "maths", NULL});
  return failures != 0;
}
