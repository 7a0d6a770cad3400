/* Parallel regions: starting one, the contexts of its threads, and their synchronisation backwards. */
#include "team.h"

#include <stdlib.h>
#include <string.h>

/* LLVM's OpenMP runtime. */
static const struct location {
  int reserved, flags, more[2];
  const char *source;
} nowhere = {.flags = 2, .source = ";unknown;unknown;0;0;;"};
int __kmpc_global_thread_num(const struct location *);
void __kmpc_push_num_threads(const struct location *, int thread, int count);
void __kmpc_fork_call(const struct location *, int count, void (*)(int *, int *, ...), ...);
void __kmpc_barrier(const struct location *, int thread);
int omp_get_thread_num(void), omp_get_num_threads(void), omp_get_dynamic(void);
int omp_get_active_level(void), omp_get_max_active_levels(void);
void omp_set_dynamic(int), omp_set_max_active_levels(int);

/* The size that the next team must have, or 0, and that of the last. */
static _Thread_local int required_size, last_size;
static _Thread_local bool has_company;

static void run(int *thread, int *bound, void (*region)(void *), void *arguments, const int *required, int *size) {
  (void)thread, (void)bound;
  bool had_company = has_company;
  int count = omp_get_num_threads();
  if (*required && count != *required)
    __adcc_stop("adcc: error: OpenMP gave the reverse of a parallel region fewer threads than the region had\n");
  if (!omp_get_thread_num()) *size = count;
  has_company |= count > 1;
  region(arguments);
  has_company = had_company;
}

/* A region within a team of several gets one thread, as it does by default. */
OUTLINE void __adcc_team_fork(void (*region)(void *), void *arguments) {
  int required = has_company ? 1 : required_size, size = 1, is_dynamic = required > 1 && omp_get_dynamic();
  required_size = 0;
  if (is_dynamic) omp_set_dynamic(0);
  /* A record may be pulled back within a region of the program's. */
  int levels = required > 1 ? omp_get_max_active_levels() : 0, is_too_deep = required > 1 && omp_get_active_level() >= levels;
  if (is_too_deep) omp_set_max_active_levels(omp_get_active_level() + 1);
  if (required) __kmpc_push_num_threads(&nowhere, __kmpc_global_thread_num(&nowhere), required);
  __kmpc_fork_call(&nowhere, 4, (void (*)(int *, int *, ...))(void (*)(void))run, region, arguments, &required, &size);
  if (is_dynamic) omp_set_dynamic(1);
  if (is_too_deep) omp_set_max_active_levels(levels);
  last_size = size;
}

OUTLINE int __adcc_team_size(void) { return last_size; }
OUTLINE void __adcc_team_require(int size) { required_size = size; }
INLINE void __adcc_team_forbid(const char *message) {
  if (omp_get_num_threads() > 1) __adcc_stop(message);
}

/* Hides where a pointer comes from, so that its shadow is looked up by address. */
INLINE void *__adcc_team_local(void *variable) { return variable; }

/* The last request's team waits here for the next, with its tapes and buffers. */
__attribute__((weak, visibility("hidden"))) struct team *__adcc_spare_team_1;

static void *zeros(size_t bytes) {
  void *memory = aligned_alloc(CACHE_LINE, (bytes + CACHE_LINE - 1) & -CACHE_LINE);
  if (!memory) __adcc_stop("adcc: error: out of memory while computing a derivative\n");
  return memset(memory, 0, bytes);
}

static void free_thread(struct thread *thread) {
  if (!thread) return;
  for (int w = 0; w < MOST_WINDOWS; w++) free(thread->windows[w].buffer);
  __adcc_release(thread->contexts);
  free(thread);
}

static void end_team(struct context *c) {
  for (struct context *first = c->next_thread, *next; first; first = next) {
    next = first->next_thread;
    for (size_t lane = first->thread->lanes; lane--;) __adcc_reset(first + lane);
  }
  struct team *older = __atomic_exchange_n(&__adcc_spare_team_1, c->team, __ATOMIC_ACQ_REL);
  for (size_t i = 0; older && i < older->most_threads; i++) free_thread(older->threads[i]);
  free(older);
}

OUTLINE static struct thread *enrol(struct context *c, size_t number, size_t lanes) {
  if (number >= MOST_THREADS) __adcc_stop("adcc: error: a parallel region has more than 4096 threads\n");
  lock(&c->lock);
  struct team *team = c->team ?: __atomic_exchange_n(&__adcc_spare_team_1, NULL, __ATOMIC_ACQ_REL) ?: zeros(sizeof *team);
  struct thread *thread = team->threads[number];
  if (!thread || thread->lanes < lanes) {
    free_thread(thread);
    thread = team->threads[number] = zeros(sizeof *thread + lanes * sizeof *c);
    thread->team = team, thread->lanes = lanes;
  }
  for (size_t lane = 0; lane < lanes; lane++) thread->contexts[lane].parent = c + lane;
  thread->first = (struct first_sweep){0};
  thread->contexts->thread = thread, thread->contexts->next_thread = c->next_thread;
  if (number >= team->most_threads) team->most_threads = number + 1;
  c->end_team = end_team;
  __atomic_store_n(&c->next_thread, thread->contexts, __ATOMIC_RELEASE);
  __atomic_store_n(&c->team, team, __ATOMIC_RELEASE);
  unlock(&c->lock);
  return thread;
}

/* The context of the calling thread, in a region that code with the context `c` started. */
OUTLINE struct context *__adcc_team_join(struct context *c, size_t lanes) {
  size_t size = omp_get_num_threads(), number = omp_get_thread_num();
  if (size == 1) return c;
  struct team *team = __atomic_load_n(&c->team, __ATOMIC_ACQUIRE);
  struct thread *thread = team && number < MOST_THREADS ? team->threads[number] : NULL;
  if (!thread || !thread->contexts->parent) thread = enrol(c, number, lanes);
  if (c->budget) {
    thread->contexts->budget = c->budget, thread->contexts->over_budget = c->over_budget;
    __adcc_limit_tape(thread->contexts, __adcc_tape_room(c) / size);
  }
  return thread->contexts;
}

/* The reverse of a barrier, or with `is_last` that of the region's start. */
OUTLINE void __adcc_team_meet(struct context *c, bool is_last) {
  if (!c->thread || omp_get_num_threads() == 1) return;
  int thread = __kmpc_global_thread_num(&nowhere);
  __adcc_end_leases(c->thread);
  __kmpc_barrier(&nowhere, thread);
  c->thread->uses_atomics = false;
  __adcc_close_windows(c->thread, true);
  if (!is_last) __kmpc_barrier(&nowhere, thread);
}

/* Every other synchronisation is an event with a number, and the reverse sweep passes the events last to first. */
OUTLINE size_t __adcc_team_number(struct context *c) {
  return c->thread ? __atomic_fetch_add(&c->thread->team->events, 1, __ATOMIC_SEQ_CST) : 0;
}

OUTLINE void __adcc_team_retrace(struct context *c, size_t event) {
  if (!c->thread) return;
  __adcc_end_leases(c->thread);
  __adcc_close_windows(c->thread, false);
  for (unsigned tries = 0; __atomic_load_n(&c->thread->team->events, __ATOMIC_ACQUIRE) != event + 1;) wait_a_little(&tries);
  __atomic_store_n(&c->thread->team->events, event, __ATOMIC_RELEASE);
}
