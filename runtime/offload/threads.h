/* The CPU back end. The pieces depend on the count alone, so a sum does not depend on the number of threads. */
#pragma once
#include "common.h"

#include <sched.h>

/* Starting a thread costs about as much as this many indices of a function without loops. */
enum { PIECES = 256, INDICES_WORTH_A_THREAD = 1 << 15 };

struct crew {
  const struct kernel *kernel;
  const struct argument *arguments;
  int64_t count, piece_size, next_piece;
  int32_t *status;
  double sums[PIECES];
};

static void *take_pieces(void *shared) {
  struct crew *crew = shared;
  for (;;) {
    int64_t piece = __atomic_fetch_add(&crew->next_piece, 1, __ATOMIC_RELAXED), begin = piece * crew->piece_size;
    if (begin >= crew->count) return NULL;
    int32_t status = 0;
    crew->sums[piece] = crew->kernel->on_cpu(begin, least(begin + crew->piece_size, crew->count), crew->arguments, &status);
    if (status) __atomic_store_n(crew->status, status, __ATOMIC_RELAXED);
  }
}

static int64_t usable_cores(void) {
  const char *given = getenv("ADCC_THREADS");
  if (given && atoi(given) > 0) return atoi(given);
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) ? 1 : CPU_COUNT(&cores);
}

static double run_on_threads(const struct kernel *kernel, int64_t count, const struct argument *arguments, int32_t *status) {
  int64_t grain = kernel->has_loops ? 1 : INDICES_WORTH_A_THREAD;
  struct crew crew = {kernel, arguments, count, greatest((count - 1) / PIECES + 1, grain), 0, status, {0}};
  int64_t pieces = (count - 1) / crew.piece_size + 1, wanted = pieces > 1 ? least(usable_cores(), pieces) - 1 : 0;
  pthread_t helpers[PIECES];
  int started = 0;
  while (started < wanted && pthread_create(&helpers[started], NULL, take_pieces, &crew) == 0) started++;
  take_pieces(&crew);
  while (started) pthread_join(helpers[--started], NULL);
  double sum = 0;
  for (int piece = 0; piece < pieces; piece++) sum += crew.sums[piece];
  return sum;
}
