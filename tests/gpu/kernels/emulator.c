// Runs a GPU's optimised IR on the CPU. A block is one warp. Its threads take turns, each as far as it has to wait, first
// upwards and then downwards, so that a missing barrier gives a wrong number every time.
#define _GNU_SOURCE
#include "check.h"
#include "libraries.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <ucontext.h>

static ucontext_t scheduler, threads[THREADS];
static int thread, block, columns, is_downwards;
static unsigned running;
static struct { unsigned short header[2], block[3], unused; unsigned grid[3]; } packet;
static void *kernel;
static double **arguments;
static int argument_count;

#define REGISTER(nvptx, amdgpu, value) int gpu_nvvm_read_ptx_sreg_##nvptx(void) { return value; } int gpu_amdgcn_##amdgpu(void) { return value; }
REGISTER(tid_x, workitem_id_x, thread % columns) REGISTER(tid_y, workitem_id_y, thread / columns) REGISTER(tid_z, workitem_id_z, 0)
REGISTER(ctaid_x, workgroup_id_x, block)
#define SIZE(name, value) int gpu_nvvm_read_ptx_sreg_##name(void) { return value; }
SIZE(ntid_x, columns) SIZE(ntid_y, THREADS / columns) SIZE(ntid_z, 1) SIZE(nctaid_x, BLOCKS) SIZE(nctaid_y, 1) SIZE(nctaid_z, 1)
SIZE(laneid, thread) SIZE(warpsize, THREADS)
void *gpu_amdgcn_dispatch_ptr(void) { return &packet; }
void __assertfail(const char *message) { puts(message), exit(1); }
_Bool gpu_nvvm_isspacep_local(void) { return 0; }

// What each thread waits at, if anything, and what it then learns of the others.
enum wait { NOTHING, BLOCK, WARP, VOTE, INDEXED, UP, DOWN, CROSSED };
static struct meeting { enum wait kind; unsigned mask, present; int offered, seen[THREADS]; } meetings[THREADS];

static const struct meeting *meet(enum wait kind, unsigned mask, int offered) {
  meetings[thread] = (struct meeting){kind, mask, .offered = offered};
  swapcontext(&threads[thread], &scheduler);
  return &meetings[thread];
}

// A warp does not wait for its threads that have exited.
static void release_if_complete(struct meeting wanted) {
  const unsigned present = wanted.kind == BLOCK ? ~0u : wanted.mask & running;
  for (int t = 0; t < THREADS; t++) {
    if (present >> t & 1 && (meetings[t].kind != wanted.kind || meetings[t].mask != wanted.mask)) return;
    wanted.seen[t] = present >> t & 1 ? meetings[t].offered : 0x7ff7dead;
  }
  wanted.kind = NOTHING, wanted.present = present;
  for (int t = 0; t < THREADS; t++)
    if (present >> t & 1) meetings[t] = wanted;
}

void gpu_amdgcn_s_barrier(void) { meet(BLOCK, ~0u, 0); }
void gpu_nvvm_barrier_cta_sync_aligned_all(void) { meet(BLOCK, ~0u, 0); }
void gpu_nvvm_bar_warp_sync(unsigned mask) { meet(WARP, mask, 0); }

unsigned gpu_nvvm_vote_ballot_sync(unsigned mask, int holds) {
  const struct meeting *votes = meet(VOTE, mask, holds & 1);
  unsigned bits = 0;
  for (int t = 0; t < THREADS; t++) bits |= (unsigned)(votes->seen[t] == 1) << t;
  return bits;
}

// As the PTX manual defines shfl.sync.
static int shuffle(enum wait kind, unsigned mask, int x, int b, int c) {
  const int segment = c >> 8 & 31, least = thread & segment, most = least | (c & 31 & ~segment);
  const int from = kind == UP ? thread - (b & 31) : kind == DOWN ? thread + (b & 31) : kind == CROSSED ? thread ^ (b & 31) : least | (b & 31 & ~segment);
  const int source = (kind == UP ? from >= most : from <= most) ? from : thread;
  return meet(kind, mask, x)->seen[source];
}
#define SHUFFLE(name, kind)                                                                                   \
  int gpu_nvvm_shfl_sync_##name##_i32(unsigned mask, int x, int b, int c) { return shuffle(kind, mask, x, b, c); } \
  float gpu_nvvm_shfl_sync_##name##_f32(unsigned mask, float x, int b, int c) {                               \
    return __builtin_bit_cast(float, shuffle(kind, mask, __builtin_bit_cast(int, x), b, c));                  \
  }
SHUFFLE(idx, INDEXED) SHUFFLE(up, UP) SHUFFLE(down, DOWN) SHUFFLE(bfly, CROSSED)

static long blocks_on_heap;
void *gpu_malloc(size_t bytes) { return getenv("NO_HEAP") ? NULL : (blocks_on_heap++, malloc(bytes)); }
void gpu_free(void *block) { blocks_on_heap--, free(block); }

static void run_thread(void) {
  double **a = arguments;
  if (argument_count == 2) ((void (*)(double *, double *, int))kernel)(a[0], a[1], N);
  else ((void (*)(double *, double *, double *, double *, int))kernel)(a[0], a[1], a[2], a[3], N);
  running &= ~(1u << thread);
}

static void launch(const char *name, int rows, double **arrays, int count) {
  static char stacks[THREADS][128 << 10];
  kernel = dlsym(RTLD_DEFAULT, name), arguments = arrays, argument_count = count, columns = THREADS / rows;
  packet = (typeof(packet)){.block = {columns, rows, 1}, .grid = {BLOCKS * columns, rows, 1}};
  for (block = 0; block < BLOCKS; block++) {
    for (int t = 0; t < THREADS; t++) {
      getcontext(&threads[t]);
      threads[t].uc_stack = (stack_t){.ss_sp = stacks[t], .ss_size = sizeof *stacks}, threads[t].uc_link = &scheduler;
      makecontext(&threads[t], run_thread, 0);
    }
    for (running = ~0u; running;) {
      int has_moved = 0;
      for (int t = 0; t < THREADS; t++) {
        thread = is_downwards ? THREADS - 1 - t : t;
        if (running >> thread & 1 && meetings[thread].kind == NOTHING) has_moved = 1, swapcontext(&scheduler, &threads[thread]);
      }
      for (int t = 0; t < THREADS; t++)
        if (meetings[t].kind != NOTHING) release_if_complete(meetings[t]);
      if (!has_moved) printf("FAIL %s: a thread misses a barrier\n", name), exit(1);
    }
  }
  if (blocks_on_heap) printf("FAIL %s: it leaks\n", name), exit(1);
}

int main(int argc, char **argv) {
  for (is_downwards = 0; is_downwards < 2; is_downwards++) check_all(argv + 1);
  return failures != 0;
}
