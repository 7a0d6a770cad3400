/* Models of the calls that clang and flang make to LLVM's OpenMP runtime. */
#include "model.h"

#include <stdint.h>

#define WHO void *where, int thread
#define NOTHROW __attribute__((nothrow))
NOTHROW void __kmpc_barrier(WHO), __kmpc_critical(WHO, void *lock), __kmpc_end_critical(WHO, void *lock);

/* The runtime only sees copies of a loop's bounds, so the loop can keep its own in registers. */
#define BOUNDS(bound, step) int *is_last, bound *low, bound *high, step *stride
#define WITH_COPIES(bound, step, call)                                          \
  struct { int is_last; bound low, high; step stride; } own = {*is_last, *low, *high, *stride}; \
  call;                                                                         \
  *is_last = own.is_last, *low = own.low, *high = own.high, *stride = own.stride
#define COPIES &own.is_last, &own.low, &own.high, &own.stride

#define SCHEDULES(suffix, bound, step)                                                                      \
  NOTHROW void __kmpc_for_static_init_##suffix(WHO, int kind, BOUNDS(bound, step), step, step);             \
  NOTHROW int __kmpc_dispatch_next_##suffix(WHO, BOUNDS(bound, step));                                      \
  void MODEL(__kmpc_for_static_init_##suffix)(WHO, int kind, BOUNDS(bound, step), step by, step chunk) {    \
    WITH_COPIES(bound, step, __kmpc_for_static_init_##suffix(where, thread, kind, COPIES, by, chunk));      \
  }                                                                                                         \
  int MODEL(__kmpc_dispatch_next_##suffix)(WHO, BOUNDS(bound, step)) {                                      \
    int has_more;                                                                                           \
    WITH_COPIES(bound, step, has_more = __kmpc_dispatch_next_##suffix(where, thread, COPIES));              \
    return has_more;                                                                                        \
  }
SCHEDULES(4, int32_t, int32_t)
SCHEDULES(4u, uint32_t, int32_t)
SCHEDULES(8, int64_t, int64_t)
SCHEDULES(8u, uint64_t, int64_t)

/* The answer 1 has each thread combine its part with the result itself, in a critical section. */
#define REDUCTION(name)                                                                       \
  int MODEL(name)(WHO, int count, size_t bytes, void *parts, void *combine, void *lock) {     \
    (void)count, (void)bytes, (void)parts, (void)combine;                                     \
    return __kmpc_critical(where, thread, lock), 1;                                           \
  }
REDUCTION(__kmpc_reduce)
REDUCTION(__kmpc_reduce_nowait)
void MODEL(__kmpc_end_reduce_nowait)(WHO, void *lock) { __kmpc_end_critical(where, thread, lock); }
void MODEL(__kmpc_end_reduce)(WHO, void *lock) { __kmpc_end_critical(where, thread, lock), __kmpc_barrier(where, thread); }

typedef void copier(void *to, void *from);
NOTHROW void __kmpc_copyprivate(WHO, size_t bytes, void *data, copier *copy, int is_source);

static void copy_pointer(void *to, void *from) { *(void **)to = *(void **)from; }

/* A word that all threads of the team agree on. */
__attribute__((noinline)) NOTHROW void **__adcc_team_word(WHO, int is_source) {
  static _Thread_local void *word;
  void **address = &word;
  __kmpc_copyprivate(where, thread, sizeof address, &address, copy_pointer, is_source);
  return address;
}

void MODEL(__kmpc_copyprivate)(WHO, size_t bytes, void *data, copier *copy, int is_source) {
  (void)bytes;
  void **source = __adcc_team_word(where, thread, is_source);
  if (is_source) *source = data;
  __kmpc_barrier(where, thread);
  if (!is_source) copy(data, *source);
  __kmpc_barrier(where, thread);
}
