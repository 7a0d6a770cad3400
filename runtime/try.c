/* `ad_try`, which turns a run-time error into a result. */
#include "runtime.h"
#include "stops.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#define PUBLIC __attribute__((weak))
enum { LONGEST_MESSAGE = 8192, MOST_GUARDS = 256 };

struct attempt {
  struct attempt *outer;
  jmp_buf exit;
  int level; /* of parallel regions */
  volatile bool has_failed;
  char message[LONGEST_MESSAGE];
  int count;
  struct guard {
    void *thing;
    void (*release)(void *);
  } guards[MOST_GUARDS];
};

PUBLIC _Thread_local struct attempt *__adcc_attempt_1;
PUBLIC _Thread_local char __adcc_last_error_1[LONGEST_MESSAGE];
#define latest __adcc_attempt_1

/* A thread of OpenMP does not know whose request it serves. A host that makes all its requests in attempts sets
 * `are_all_caught`, and such a thread's error then fails those that are under way. */
PUBLIC struct {
  int are_all_caught, lock;
  _Atomic unsigned count;
  char message[LONGEST_MESSAGE];
} __adcc_strays_1;
#define strays __adcc_strays_1

__attribute__((weak)) int omp_get_active_level(void);
static int level(void) { return omp_get_active_level ? omp_get_active_level() : 0; }

PUBLIC void __adcc_stop_guard(void *thing, void (*release)(void *)) {
  if (latest && latest->count < MOST_GUARDS) latest->guards[latest->count++] = (struct guard){thing, release};
}

PUBLIC void __adcc_stop_unguard(void *thing) {
  for (int i = latest ? latest->count : 0; i--;)
    if (latest->guards[i].thing == thing)
      return (void)memmove(latest->guards + i, latest->guards + i + 1, (--latest->count - i) * sizeof(struct guard));
}

PUBLIC bool __adcc_stop_caught(bool leaves, const char *format, ...) {
  if (leaves ? !latest || latest->level != level() : !latest && !strays.are_all_caught) return false;
  va_list values;
  va_start(values, format);
  if (!latest)
    lock(&strays.lock), vsnprintf(strays.message, LONGEST_MESSAGE, format, values), strays.count++,
        unlock(&strays.lock);
  else if (!latest->has_failed) vsnprintf(latest->message, LONGEST_MESSAGE, format, values), latest->has_failed = true;
  va_end(values);
  if (!leaves) return true;
  /* What is guarded may lie on the stack that the jump gives up. */
  while (latest->count) {
    const struct guard guard = latest->guards[--latest->count];
    guard.release(guard.thing);
  }
  _longjmp(latest->exit, 1);
}

static void close_attempt(struct attempt *attempt) { latest = attempt->outer; }

PUBLIC const char *ad_try(void (*body)(void *), void *data) {
  __attribute__((cleanup(close_attempt))) struct attempt attempt;
  const unsigned strays_before = strays.count;
  attempt.outer = latest, attempt.level = level(), attempt.has_failed = false, attempt.count = 0, latest = &attempt;
  if (!_setjmp(attempt.exit)) body(data);
  if (attempt.has_failed) return strcpy(__adcc_last_error_1, attempt.message);
  if (strays.count == strays_before) return NULL;
  return lock(&strays.lock), strcpy(__adcc_last_error_1, strays.message), unlock(&strays.lock), __adcc_last_error_1;
}

static void call_procedure(void *procedure) { ((void (*)(void))procedure)(); }

/* Fortran's. */
PUBLIC void adcc_try_(void *procedure, char *message, size_t room) {
  const char *error = ad_try(call_procedure, procedure) ?: "";
  memcpy(memset(message, ' ', room), error, least(strlen(error), room));
}
