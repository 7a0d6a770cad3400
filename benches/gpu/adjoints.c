// Times the kernels of adjoints.cu, whose PTX is the argument, and the GPU's copy from memory to memory.
#include "cuda.h"

#include <math.h>
#include <time.h>

enum { N = 24 << 20, BLOCK = 256, REPEATS = 50 };
static const size_t BYTES = N * sizeof(double);
static void *x, *dx, *y, *dy;

static double now_when_idle(void) {
  struct timespec time;
  CUDA(cuCtxSynchronize);
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

// Leaves the gradient of one run, and returns the seconds of many. Each run uses up its seeds, and gets new ones.
static double measure(const char *kernel, const char *author, const double *values, double *gradient) {
  char name[64];
  void *parameters[] = {&x, &dx, &y, &dy};
  snprintf(name, sizeof name, "%s_by_%s", kernel, author);
  CUDA(cuMemcpyHtoD_v2, x, values, BYTES), CUDA(cuMemcpyHtoD_v2, dy, values, BYTES), CUDA(cuMemsetD8_v2, dx, 0, BYTES);
  cuda_launch(name, N / BLOCK, BLOCK, 1, parameters);
  CUDA(cuMemcpyDtoH_v2, gradient, dx, BYTES);
  double seconds = 0;
  for (int repeat = 0; repeat < REPEATS; repeat++) {
    CUDA(cuMemcpyDtoD_v2, dy, x, BYTES);
    double start = now_when_idle();
    cuda_launch(name, N / BLOCK, BLOCK, 1, parameters);
    seconds += now_when_idle() - start;
  }
  return seconds;
}

int main(int argc, char **argv) {
  double *values = malloc(BYTES), *got = malloc(BYTES), *want = malloc(BYTES);
  if (!values || !got || !want) return 2;
  for (long i = 0; i < N; i++) values[i] = 0.25 + i % 1021 / 2048.0;
  cuda_start(argv[argc - 1]);
  CUDA(cuMemAlloc_v2, &x, BYTES), CUDA(cuMemAlloc_v2, &dx, BYTES), CUDA(cuMemAlloc_v2, &y, BYTES), CUDA(cuMemAlloc_v2, &dy, BYTES);

  int wrong = 0;
  for (const char **kernel = (const char *[]){"steps", "ring", NULL}; *kernel; kernel++) {
    double ratio = measure(*kernel, "adcc", values, got) / measure(*kernel, "hand", values, want);
    for (long i = 0; i < N; i++) wrong |= !(fabs(got[i] - want[i]) <= 1e-10 * fabs(want[i]));
    printf("%-8s %.2f times the hand-written adjoint (target: 1.5 or less)%s\n", *kernel, ratio, wrong ? ", WRONG" : "");
  }

  double start = now_when_idle();
  for (int repeat = 0; repeat < REPEATS; repeat++) CUDA(cuMemcpyDtoD_v2, y, x, BYTES);
  printf("copy %.1f GB/s, read and written\n", 2e-9 * REPEATS * BYTES / (now_when_idle() - start));
  return wrong;
}
