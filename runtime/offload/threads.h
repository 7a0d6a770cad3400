/* The CPU back end. The pieces depend on the count alone, so a sum does not depend on the number of threads. */
#pragma once
#include "common.h"

#include <sched.h>

/* Starting a thread costs about as much as this many indices of a function without loops. */
enum { PIECES = 256, INDICES_WORTH_A_THREAD = 1 << 15 };

struct crew {
  const struct kernel *kernel;
  int64_t count, piece_size, next_piece;
  int32_t *status;
  double sums[PIECES];
};

/* Fewer threads run if their copies of gathered arrays would take more. */
enum { MOST_BYTES_OF_COPIES = 1 << 30 };

struct helper {
  pthread_t thread;
  struct crew *crew;
  struct argument *arguments;
};

static void *take_pieces(void *self) {
  struct helper *helper = self;
  struct crew *crew = helper->crew;
  for (;;) {
    int64_t piece = __atomic_fetch_add(&crew->next_piece, 1, __ATOMIC_RELAXED), begin = piece * crew->piece_size;
    if (begin >= crew->count) return NULL;
    int32_t status = 0;
    crew->sums[piece] = crew->kernel->on_cpu(begin, least(begin + crew->piece_size, crew->count), helper->arguments, &status);
    if (status) __atomic_store_n(crew->status, status, __ATOMIC_RELAXED);
  }
}

static int64_t usable_cores(void) {
  const char *given = getenv("ADCC_THREADS");
  if (given && atoi(given) > 0) return atoi(given);
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) ? 1 : CPU_COUNT(&cores);
}

static int64_t gathered_bytes(const struct parameter *use, const struct argument *argument) {
  return !use->gathered ? 0 : use->flags & WINDOWED ? greatest(least(use->end, argument->bytes), 0) : argument->bytes;
}

/* A copy of the arguments, followed by zeros for the gathered arrays. No two threads share a line of the cache. */
static struct argument *own_arguments(const struct kernel *kernel, const struct argument *arguments, size_t bytes) {
  struct argument *own = calloc(1, kernel->count * (sizeof *own + 64) + bytes + 64);
  char *next = (char *)own + kernel->count * sizeof *own;
  for (int i = 0; own && i < kernel->count; i++) {
    own[i] = arguments[i];
    if (!kernel->parameters[i].gathered) continue;
    own[i].value = next + (((uintptr_t)arguments[i].value - (uintptr_t)next) & 63);
    next = own[i].value + gathered_bytes(&kernel->parameters[i], &arguments[i]);
  }
  return own;
}

/* A zero is not added, since it may stand for something other than a real. */
static void add_gathered(const struct parameter *use, const struct argument *to, const char *from) {
  int64_t bytes = gathered_bytes(use, to);
  for (int64_t at = -(uintptr_t)from & (use->gathered - 1); bytes && at + use->gathered <= bytes; at += use->gathered)
    if (use->gathered == sizeof(float) && *(const float *)(from + at) != 0) *(float *)(to->value + at) += *(const float *)(from + at);
    else if (use->gathered == sizeof(double) && *(const double *)(from + at) != 0) *(double *)(to->value + at) += *(const double *)(from + at);
}

static double run_on_threads(const struct kernel *kernel, int64_t count, const struct argument *arguments, int32_t *status) {
  int64_t grain = kernel->has_loops ? 1 : INDICES_WORTH_A_THREAD, bytes = 0;
  struct crew crew = {kernel, count, greatest((count - 1) / PIECES + 1, grain), 0, status, {0}};
  for (int i = 0; i < kernel->count; i++) bytes += gathered_bytes(&kernel->parameters[i], &arguments[i]);
  int64_t pieces = (count - 1) / crew.piece_size + 1, wanted = pieces > 1 ? least(usable_cores(), pieces) - 1 : 0;
  struct helper helpers[PIECES], *end = helpers;
  for (; end - helpers < least(wanted, MOST_BYTES_OF_COPIES / (bytes + 1)); end++) {
    *end = (struct helper){.crew = &crew, own_arguments(kernel, arguments, bytes)};
    if (end->arguments && pthread_create(&end->thread, NULL, take_pieces, end) == 0) continue;
    free(end->arguments);
    break;
  }
  take_pieces(&(struct helper){.crew = &crew, (struct argument *)arguments});
  for (struct helper *helper = helpers; helper < end; helper++) {
    pthread_join(helper->thread, NULL);
    for (int i = 0; i < kernel->count; i++) add_gathered(&kernel->parameters[i], &arguments[i], helper->arguments[i].value);
    free(helper->arguments);
  }
  double sum = 0;
  for (int piece = 0; piece < pieces; piece++) sum += crew.sums[piece];
  return sum;
}
