/* --ad-inspect=nan. A derivative that stops being finite is replaced by a NaN that carries the number of that *event*.
 * Arithmetic passes the number on, so a result that holds it was spoilt by that event, and other events did no harm. */
#include "../ties/doubts.h"

#include <math.h>

/* A message, with a gap for the operation and its values. `operation` is a format that takes the operands. */
struct place {
  const char *before, *operation, *after;
};

enum cause { IN_SLOPE, ALREADY, IN_VALUE };

struct event {
  const struct place *place;
  uint64_t number, value_event;
  long double values[4]; /* the result, then the operands */
  enum cause cause;
  bool is_nan;
};

/* The number lies in those bits of a NaN that `float` keeps. Older events make way for newer ones. */
enum { EVENTS = 1 << 20 };
static const uint64_t FIRST_EVENT = 0x7ffe000000000000;

__attribute__((weak, visibility("hidden"))) struct {
  struct event *events;
  uint64_t count;
  int lock;
} __adcc_blame_1;
#define shared __adcc_blame_1

/* The latest event of this thread's request in which a value stopped being finite, or 0. */
__attribute__((weak, visibility("hidden"))) _Thread_local uint64_t __adcc_blame_latest_1;

static const struct event *event_in(double derivative) {
  uint64_t bits;
  memcpy(&bits, &derivative, sizeof bits);
  uint64_t index = ((bits << 1 >> 1) - FIRST_EVENT) >> DOUBT_SHIFT;
  return index < EVENTS && shared.events && shared.events[index].place ? &shared.events[index] : NULL;
}

static void write_operation(FILE *text, const struct event *e) {
  fprintf(text, e->place->operation, e->values[1], e->values[2], e->values[3]);
  fprintf(text, " = %Lg", e->values[0]);
}

static bool are_finite(const long double *values, int count) { return !count || (isfinite(*values) && are_finite(values + 1, count - 1)); }

static void stop_at(const struct event *e) {
  char message[8192] = {0};
  FILE *text = fmemopen(message, sizeof message - 1, "w");
  if (!text) ABORT("adcc: error: out of memory\n");
  fprintf(text, e->cause == ALREADY ? "%sa derivative that reaches a result is %s when it arrives at " : "%sa derivative that reaches a result becomes %s at ",
          e->place->before, e->is_nan ? "NaN" : "infinite");
  write_operation(text, e), fputs(e->place->after, text);
  const struct event *value = &shared.events[e->value_event % EVENTS];
  if (!are_finite(e->values + 1, 3) && e->value_event && value->number == e->value_event) {
    fprintf(text, "%.*snote: the last value to stop being finite before that was ", (int)(strlen(value->place->before) - strlen("error: ")),
            value->place->before);
    write_operation(text, value), fputc('\n', text);
  }
  fputs(e->cause == ALREADY        ? "help: it comes from a seed, from a rule, or from a sum of derivatives that overflows\n"
        : are_finite(e->values, 4) ? "help: the slope there is not finite, or its product with the derivative so far overflows\n"
                                   : "help: the function's own values are not finite there\n", text);
  fclose(text), STOP_LATER("%s", message);
}

static void stop_at_first(const char *reals, size_t bytes, size_t width) {
  const struct event *first = NULL;
  for (size_t at = 0; at + width <= bytes; at += width) {
    const struct event *e = event_in(nan_at(reals + at, width));
    if (e && (!first || e->number < first->number)) first = e;
  }
  if (first) stop_at(first);
}

static uint64_t add_event(struct event event) {
  lock(&shared.lock);
  if (!shared.events && !(shared.events = calloc(EVENTS, sizeof event))) ABORT("adcc: error: out of memory\n");
  event.number = ++shared.count, shared.events[event.number % EVENTS] = event;
  __atomic_store_n(&__adcc_blamer_1, stop_at_first, __ATOMIC_RELEASE);
  unlock(&shared.lock);
  return event.number;
}

#define VALUES long double result, long double a, long double b, long double c

OUTLINE void __adcc_blame_begin(void) { __adcc_blame_latest_1 = 0; }

/* Runs with the operation, and returns the latest event of a value. */
OUTLINE uint64_t __adcc_blame_value(const struct place *place, VALUES) {
  if (!isfinite(result) && isfinite(a) && isfinite(b) && isfinite(c))
    __adcc_blame_latest_1 = add_event((struct event){place, .values = {result, a, b, c}, .cause = IN_VALUE});
  return __adcc_blame_latest_1;
}

/* Each derivative passes through this on its way into an operation, and out of it. */
OUTLINE long double __adcc_blame_derivative(long double derivative, int cause, uint64_t value_event, const struct place *place, VALUES) {
  if (isfinite(derivative) || (isnan(derivative) && (event_in(derivative) || is_doubt(derivative)))) return derivative;
  uint64_t number = add_event((struct event){place, 0, value_event, {result, a, b, c}, cause, isnan(derivative)});
  uint64_t bits = FIRST_EVENT | number % EVENTS << DOUBT_SHIFT;
  double blamed;
  return memcpy(&blamed, &bits, sizeof blamed), blamed;
}

/* For marked memory that is no argument's own array, whose spoilt elements are looked at again when the request ends. */
OUTLINE long double __adcc_blame_arrival(long double derivative, struct context *c, const char *start, const char *shadow, size_t offset,
                                         size_t width) {
  if (!isnan(derivative) || !shadow || shadow == start) return derivative;
  c = c->parent ?: c;
  lock(&c->map_lock), __adcc_tie_watch(c, -1, start + offset, shadow + offset, width, width), unlock(&c->map_lock);
  return derivative;
}

OUTLINE void __adcc_blame_result(double derivative) { stop_at_first((const char *)&derivative, sizeof derivative, sizeof derivative); }
