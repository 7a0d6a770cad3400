// A derivative that would overflow the stack says so, and one that fits goes on, also on a small or a foreign stack.
#include "case.h"
#include <pthread.h>
#include <stdbool.h>
#include <ucontext.h>

static double deep(double x, int n) { return n ? sin(deep(x, n - 1)) * x : x; }
static double pong(double x, int n);
NOINLINE static double ping(double x, int n) { return n ? cos(pong(x, n - 1)) : x; }
NOINLINE static double pong(double x, int n) { return n ? x * sin(ping(x, n - 1)) : x; }

#define THROUGH(work, n)                                   \
  for (int i = 0; i < n; i++) work[i] = x * i;             \
  for (int i = 1; i < n; i++) work[i] *= sin(work[i / 2]); \
  return work[n - 1]
static double automatic(double x, int n) { double work[n]; THROUGH(work, n); }
static double large(double x, int n) { double work[1 << 17]; THROUGH(work, n); }

static volatile int size;
static double slope_found;
#define BOTH_MODES(f)                                                                           \
  static void f##_forward(void *unused) { slope_found = __ad_forward(f, AD_WRT(0.9, 1.0), size); } \
  static void f##_reverse(void *unused) { __ad_reverse(f, AD_WRT(0.9, &slope_found), size); }
BOTH_MODES(deep) BOTH_MODES(ping) BOTH_MODES(automatic) BOTH_MODES(large)

static void expect_stop(void (*request)(void *), int n, const char *wanted) {
  const char *error = (size = n, ad_try(request, NULL));
  bool is_right = wanted ? error && strstr(error, wanted) && strstr(error, "stack.c:") && strstr(error, "ulimit -s") : !error;
  if (!is_right) fprintf(stderr, "got %s, want %s\n", error ?: "no error", wanted ?: "none"), failures++;
}

static void *on_small_stack(void *unused) {
  expect_stop(deep_forward, 100, NULL), expect_stop(deep_reverse, 100, NULL), expect_stop(automatic_reverse, 1000, NULL);
  expect_stop(deep_forward, 1 << 20, "the derivative of `deep` overflows the stack of 512 KiB");
  expect_stop(deep_reverse, 1 << 20, "`deep` overflows the stack");
  expect_stop(ping_forward, 1 << 20, "overflows the stack"), expect_stop(ping_reverse, 1 << 20, "overflows the stack");
  /* The function itself would fit. */
  expect_stop(automatic_forward, 40000, "`automatic` overflows the stack");
  expect_stop(large_forward, 1 << 17, "`large` overflows the stack"), expect_stop(large_reverse, 1 << 17, "`large` overflows the stack");
  return NULL;
}

static void on_foreign_stack(void) { expect_stop(deep_forward, 100, NULL), expect_stop(automatic_forward, 1000, NULL); }

int main(void) {
  pthread_t thread;
  pthread_attr_t small;
  pthread_attr_init(&small), pthread_attr_setstacksize(&small, 512 << 10);
  pthread_create(&thread, &small, on_small_stack, NULL), pthread_join(thread, NULL);

  static char room[256 << 10];
  ucontext_t here, there;
  getcontext(&there);
  there.uc_stack = (stack_t){.ss_sp = room, .ss_size = sizeof room}, there.uc_link = &here;
  makecontext(&there, on_foreign_stack, 0), swapcontext(&here, &there);
  expect_stop(large_reverse, 1 << 17, NULL);
  return failures != 0;
}
