// Runs a GPU's optimised IR on the CPU. The threads of a block take turns, each as far as its next barrier, first
// upwards and then downwards, so that a missing barrier gives a wrong number every time.
#define _GNU_SOURCE
#include "check.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <ucontext.h>

static ucontext_t scheduler, threads[THREADS];
static int thread, block, columns, is_downwards, barriers[THREADS], has_ended[THREADS];
static struct { unsigned short header[2], block[3], unused; unsigned grid[3]; } packet;
static void *kernel;
static double **arguments;
static int argument_count;

#define REGISTER(nvptx, amdgpu, value) int gpu_nvvm_read_ptx_sreg_##nvptx(void) { return value; } int gpu_amdgcn_##amdgpu(void) { return value; }
REGISTER(tid_x, workitem_id_x, thread % columns) REGISTER(tid_y, workitem_id_y, thread / columns) REGISTER(tid_z, workitem_id_z, 0)
REGISTER(ctaid_x, workgroup_id_x, block)
#define SIZE(name, value) int gpu_nvvm_read_ptx_sreg_##name(void) { return value; }
SIZE(ntid_x, columns) SIZE(ntid_y, THREADS / columns) SIZE(ntid_z, 1) SIZE(nctaid_x, BLOCKS) SIZE(nctaid_y, 1) SIZE(nctaid_z, 1)
void *gpu_amdgcn_dispatch_ptr(void) { return &packet; }
void __assertfail(const char *message) { puts(message), exit(1); }
_Bool gpu_nvvm_isspacep_local(void) { return 0; }
void gpu_amdgcn_s_barrier(void) { barriers[thread]++, swapcontext(&threads[thread], &scheduler); }
void gpu_nvvm_barrier_cta_sync_aligned_all(void) { gpu_amdgcn_s_barrier(); }

#define MATH(name, value) double __nv_##name(double x) { return value; } double __ocml_##name##_f64(double x) { return value; }
MATH(sin, sin(x)) MATH(cos, cos(x)) MATH(exp, exp(x)) MATH(log, log(x)) MATH(tanh, tanh(x)) MATH(rsqrt, 1 / sqrt(x))

static void run_thread(void) {
  double **a = arguments;
  if (argument_count == 2) ((void (*)(double *, double *, int))kernel)(a[0], a[1], N);
  else ((void (*)(double *, double *, double *, double *, int))kernel)(a[0], a[1], a[2], a[3], N);
  has_ended[thread] = 1;
}

static void launch(const char *name, int rows, double **arrays, int count) {
  static char stacks[THREADS][128 << 10];
  kernel = dlsym(RTLD_DEFAULT, name), arguments = arrays, argument_count = count, columns = THREADS / rows;
  packet = (typeof(packet)){.block = {columns, rows, 1}, .grid = {BLOCKS * columns, rows, 1}};
  for (block = 0; block < BLOCKS; block++) {
    for (int t = 0; t < THREADS; t++) {
      getcontext(&threads[t]), barriers[t] = has_ended[t] = 0;
      threads[t].uc_stack = (stack_t){.ss_sp = stacks[t], .ss_size = sizeof *stacks}, threads[t].uc_link = &scheduler;
      makecontext(&threads[t], run_thread, 0);
    }
    while (!has_ended[0]) {
      for (int t = 0; t < THREADS; t++) thread = is_downwards ? THREADS - 1 - t : t, swapcontext(&scheduler, &threads[thread]);
      for (int t = 0; t < THREADS; t++)
        if (barriers[t] != barriers[0]) printf("FAIL %s: a thread misses a barrier\n", name), exit(1);
    }
  }
}

int main(void) {
  for (is_downwards = 0; is_downwards < 2; is_downwards++) check_all();
  return failures != 0;
}
