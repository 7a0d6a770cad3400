// Compares both modes with what dual numbers gave: the result, the memory, and their slopes in one direction.
static double shadow[POOL], scalar_shadow;
struct truth { double value, memory, slope, memory_slope, tolerance; };
typedef double request(struct trial, double);

static void compare(const char *name, request *forward, request *reverse, int marks_scalar, struct trial trial,
                    struct truth want) {
  char where[80];
  snprintf(where, sizeof where, "%s, n %d, m %d, steps %d", name, trial.n, trial.m, trial.steps);
  double scalar = noise(MARKED, POOL), scalar_direction = marks_scalar * noise(DIRECTION, POOL);

  reset();
  for (int i = 0; i < POOL; i++) shadow[i] = noise(DIRECTION, i);
  scalar_shadow = scalar_direction;
  expect(where, "forward, slope", forward(trial, scalar), want.slope, want.tolerance);
  expect(where, "forward, tangents", weighted(shadow, POOL), want.memory_slope, want.tolerance);
  expect(where, "forward, memory", memory_checksum(), want.memory, want.tolerance);

  reset();
  for (int i = 0; i < POOL; i++) shadow[i] = noise(SEED, i);
  scalar_shadow = 0;
  expect(where, "reverse, value", reverse(trial, scalar), want.value, want.tolerance);
  expect(where, "reverse, memory", memory_checksum(), want.memory, want.tolerance);
  double along = scalar_shadow * scalar_direction;
  for (int i = 0; i < POOL; i++) along += shadow[i] * noise(DIRECTION, i);
  expect(where, "reverse, adjoints", along, want.slope + want.memory_slope, want.tolerance);
}

// Under a tight budget a trial may stop with an error, which must not keep the others from running.
#ifdef MAY_STOP
#include <sys/wait.h>
#include <unistd.h>
#define APART(trial)                                         \
  do {                                                       \
    int status;                                              \
    if (fork() == 0) trial, _exit(failures != 0);            \
    wait(&status);                                           \
    failures += status != 0 && WTERMSIG(status) != SIGABRT;  \
  } while (0)
#else
#define APART(trial) trial
#endif

#define WITH_SHADOW(array) AD_WRT(marked + trial.array, shadow + trial.array)
#define WITHOUT_SHADOW(array) unmarked + trial.array
#define SCALAR(marks, shadow) SCALAR_##marks(shadow)
#define SCALAR_0(shadow) s
#define SCALAR_1(shadow) AD_WRT(s, shadow)
#define PROGRAM(f, marks, a, b, c, w, ...)                                          \
  enum { f##_marks_scalar = marks };                                                \
  static double f##_forward(struct trial trial, double s) {                         \
    return __ad_forward(f, a, b, c, w, SCALAR(marks, scalar_shadow), __VA_ARGS__);  \
  }                                                                                 \
  static double f##_reverse(struct trial trial, double s) {                         \
    return __ad_reverse(f, a, b, c, w, SCALAR(marks, &scalar_shadow), __VA_ARGS__); \
  }
#define LIST(...) {__VA_ARGS__}
#define TRIAL(f, sizes, results) \
  APART(compare(#f, f##_forward, f##_reverse, f##_marks_scalar, (struct trial)LIST sizes, (struct truth)LIST results));
