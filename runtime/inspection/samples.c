/* --ad-inspect=profile. A timer notes the stack as the program runs, so the derivative that is measured is the usual one. */
#define _GNU_SOURCE
#include "findings.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <signal.h>
#include <sys/time.h>
#include <time.h>

/* The first frames are the handler's and the system's. */
enum { STACKS = 1 << 16, DEEPEST = 64, OWN_FRAMES = 2, MICROSECONDS = 1000 };

struct stack {
  uint64_t samples;
  void *frames[DEEPEST];
};

__attribute__((weak, visibility("hidden"))) struct {
  struct stack *stacks;
  uint64_t samples, began;
  int has_begun, lock;
} __adcc_samples_1;
#define shared __adcc_samples_1

static uint64_t nanoseconds(void) {
  struct timespec now;
  return clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now), now.tv_sec * 1000000000 + now.tv_nsec;
}

/* A sample that meets another thread's, or a full table, is left out, and the others count for more. */
static void take_sample(int signal) {
  if (__atomic_exchange_n(&shared.lock, signal, __ATOMIC_ACQUIRE)) return;
  int error = errno;
  void *frames[DEEPEST] = {0};
  uintptr_t hash = 0;
  for (int depth = backtrace(frames, DEEPEST); depth--;) hash = (hash + (uintptr_t)frames[depth]) * 0x9e3779b97f4a7c15u;
  for (int tries = 0; tries < 64; tries++) {
    struct stack *stack = &shared.stacks[((hash >> 32) + tries) % STACKS];
    if (stack->samples && memcmp(stack->frames, frames, sizeof frames)) continue;
    memcpy(stack->frames, frames, sizeof frames), stack->samples++, shared.samples++;
    break;
  }
  errno = error, unlock(&shared.lock);
}

static void write_frame(FILE *file, const char *address, const char *program) {
  Dl_info info;
  struct link_map *object;
  if (!dladdr1(address, &info, (void **)&object, RTLD_DL_LINKMAP)) return;
  char *path = realpath(object->l_name, NULL);
  fprintf(file, "\37%s\37%#lx", *object->l_name ? path ?: object->l_name : program, (uintptr_t)address - object->l_addr);
  free(path);
}

static void write_samples(void) {
  setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL), signal(SIGPROF, SIG_IGN), lock(&shared.lock);
  uint64_t each = (nanoseconds() - shared.began) / (shared.samples ?: 1);
  char *program = realpath("/proc/self/exe", NULL);
  FILE *file = open_findings();
  for (const struct stack *stack = shared.stacks; file && stack < shared.stacks + STACKS; stack++) {
    if (!stack->samples) continue;
    fprintf(file, "time\37%lx\37%d\37%d\37%d", stack->samples * each, 0, 0, 0);
    /* All but the first are addresses to return to, which may lie in the next line. */
    for (int depth = OWN_FRAMES; depth < DEEPEST && stack->frames[depth]; depth++)
      write_frame(file, (char *)stack->frames[depth] - (depth > OWN_FRAMES), program ?: "");
    fputc('\n', file);
  }
  if (file) fclose(file);
  free(program);
}

OUTLINE void __adcc_samples_begin(void) {
  if (__atomic_load_n(&shared.has_begun, __ATOMIC_RELAXED) || __atomic_exchange_n(&shared.has_begun, 1, __ATOMIC_RELAXED)) return;
  int error = errno;
  if (!(shared.stacks = calloc(STACKS, sizeof *shared.stacks))) return;
  /* The first call loads the unwinder, which a handler must not do. */
  backtrace(&(void *){0}, 1);
  shared.began = nanoseconds(), atexit(write_samples);
  sigaction(SIGPROF, &(struct sigaction){.sa_handler = take_sample, .sa_flags = SA_RESTART}, NULL);
  setitimer(ITIMER_PROF, &(struct itimerval){{0, MICROSECONDS}, {0, MICROSECONDS}}, NULL);
  errno = error;
}
