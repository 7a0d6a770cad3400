/* The CPU back end. The pieces depend on the count alone, so a sum does not depend on the number of threads. */
#pragma once
#include "common.h"

#include <sched.h>

/* Starting a thread costs about as much as this many indices of a function without loops. */
enum { PIECES = 256, INDICES_WORTH_A_THREAD = 1 << 15 };

struct crew {
  const struct kernel *kernel;
  bool is_wide;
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

/* Only the pages that a tape reaches take memory. */
static struct arena *new_arena(const struct kernel *kernel) {
  const size_t head = arena_head_bytes(kernel, 1);
  size_t bytes = arena_bytes();
  struct arena *arena;
  while (!(arena = malloc(head + bytes)))
    if (!(bytes /= 2)) fail("out of memory");
  memset(arena, 0, head);
  return arena->size = (head + bytes) / ARENA_UNIT, arena->used = head / ARENA_UNIT, arena;
}

static void *take_pieces(void *self) {
  struct helper *helper = self;
  struct crew *crew = helper->crew;
  const struct version *version = crew->is_wide ? &crew->kernel->wide : &crew->kernel->plain;
  struct arena own = {0}, *arena = crew->kernel->tapes ? new_arena(crew->kernel) : &own;
  for (int64_t piece, begin; (begin = (piece = __atomic_fetch_add(&crew->next_piece, 1, __ATOMIC_RELAXED)) * crew->piece_size) < crew->count;)
    crew->sums[piece] = version->on_cpu(begin, least(begin + crew->piece_size, crew->count), helper->arguments, &arena->status);
  if (arena->status) __atomic_store_n(crew->status, arena->status, __ATOMIC_RELAXED);
  if (arena != &own) free(arena);
  return NULL;
}

static int64_t usable_cores(void) {
  const char *given = getenv("ADCC_THREADS");
  if (given && atoi(given) > 0) return atoi(given);
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) ? 1 : CPU_COUNT(&cores);
}

/* How many times as large a thread's copy of a gathered array is. */
static int growth(const struct crew *crew, int index) { return crew->is_wide && is_widened(&crew->kernel->parameters[index]) ? 2 : 1; }

static int64_t copy_bytes(const struct crew *crew, const struct argument *arguments, int index) {
  return growth(crew, index) * gathered_bytes(&crew->kernel->parameters[index], &arguments[index]);
}

/* A copy of the arguments, followed by zeros for the gathered arrays. No two threads share a line of the cache. */
static struct argument *own_arguments(const struct crew *crew, const struct argument *arguments, size_t bytes) {
  const int count = crew->kernel->count;
  struct argument *own = calloc(1, count * (sizeof *own + 64) + bytes + 64);
  char *next = (char *)own + count * sizeof *own;
  for (int i = 0; own && i < count; i++) {
    own[i] = arguments[i];
    if (!crew->kernel->parameters[i].gathered) continue;
    own[i].value = next + ((growth(crew, i) * (uintptr_t)arguments[i].value - (uintptr_t)next) & 63);
    next = own[i].value + copy_bytes(crew, arguments, i);
  }
  return own;
}

/* Adds the threads' copies to an array. A zero is not added, since it may stand for something other than a real. */
static void add_gathered(const struct helper *first, const struct helper *end, const struct argument *arguments, int index) {
  const struct parameter *use = &first->crew->kernel->parameters[index];
  const int64_t bytes = gathered_bytes(use, &arguments[index]), size = use->gathered, times = growth(first->crew, index);
  char *to = arguments[index].value;
  for (int64_t at = -(uintptr_t)to & (size - 1); bytes && at + size <= bytes; at += size) {
    double sum = 0;
    for (const struct helper *helper = first; helper < end; helper++) {
      const char *from = helper->arguments[index].value + times * at;
      sum += times * size == sizeof(float) ? *(const float *)from : *(const double *)from;
    }
    if (sum != 0 && size == sizeof(float)) *(float *)(to + at) += sum;
    else if (sum != 0) *(double *)(to + at) += sum;
  }
}

static double run_on_threads(const struct kernel *kernel, bool is_wide, int64_t count, const struct argument *arguments, int32_t *status) {
  int64_t grain = kernel->has_loops ? 1 : INDICES_WORTH_A_THREAD, bytes = 0;
  struct crew crew = {kernel, is_wide, count, greatest((count - 1) / PIECES + 1, grain), 0, status, {0}};
  for (int i = 0; i < kernel->count; i++) bytes += copy_bytes(&crew, arguments, i);
  int64_t pieces = (count - 1) / crew.piece_size + 1, wanted = pieces > 1 ? least(usable_cores(), pieces) - 1 : 0;
  /* The first is the calling thread, which adds to the arrays themselves unless it needs doubles. */
  struct helper helpers[PIECES], *end = helpers + 1, *copying = is_wide ? helpers : end;
  *helpers = (struct helper){.crew = &crew, is_wide ? own_arguments(&crew, arguments, bytes) : (struct argument *)arguments};
  if (!helpers->arguments) fail("out of memory");
  for (; end - helpers <= least(wanted, MOST_BYTES_OF_COPIES / (bytes + 1)); end++) {
    *end = (struct helper){.crew = &crew, own_arguments(&crew, arguments, bytes)};
    if (end->arguments && pthread_create(&end->thread, NULL, take_pieces, end) == 0) continue;
    free(end->arguments);
    break;
  }
  take_pieces(helpers);
  for (struct helper *helper = helpers + 1; helper < end; helper++) pthread_join(helper->thread, NULL);
  for (int i = 0; copying < end && i < kernel->count; i++) add_gathered(copying, end, arguments, i);
  for (struct helper *helper = copying; helper < end; helper++) free(helper->arguments);
  double sum = 0;
  for (int piece = 0; piece < pieces; piece++) sum += crew.sums[piece];
  return sum;
}
