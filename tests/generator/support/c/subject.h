// Compares both modes with what dual numbers gave: the result, the memory, and their slopes in one direction.
struct truth { double value, memory, slope, memory_slope, tolerance; };
typedef double request(struct trial, double);

#if defined IN_LANES
// Vector mode. Each lane has a multiple of the direction, so lanes that mix show. So does a reverse sweep whose
// seeds are such multiples, except that the result has the seed 1 in all.
enum { LANES = 3 };
static const double factors[LANES] = {0.5, 0, -1};
static double lane_shadows[LANES][POOL], scalar_shadows[LANES], slopes[LANES];

static void compare(const char *where, request *forward, request *reverse, int marks_scalar, struct trial trial,
                          struct truth want) {
  double scalar = noise(MARKED, POOL), scalar_direction = marks_scalar * noise(DIRECTION, POOL);

  reset();
  for (int j = 0; j < LANES; j++) {
    for (int i = 0; i < POOL; i++) lane_shadows[j][i] = factors[j] * noise(DIRECTION, i);
    scalar_shadows[j] = factors[j] * scalar_direction;
  }
  forward(trial, scalar);
  expect(where, "forward, lane's memory", memory_checksum(), want.memory, want.tolerance);
  for (int j = 0; j < LANES; j++) {
    expect(where, "forward, lane's slope", slopes[j], factors[j] * want.slope, want.tolerance);
    expect(where, "forward, lane's tangents", weighted(lane_shadows[j], POOL), factors[j] * want.memory_slope, want.tolerance);
    for (int i = 0; i < POOL; i++) lane_shadows[j][i] = factors[j] * noise(SEED, i);
    scalar_shadows[j] = 0;
  }

  reset();
  expect(where, "reverse, lane's value", reverse(trial, scalar), want.value, want.tolerance);
  expect(where, "reverse, lane's memory", memory_checksum(), want.memory, want.tolerance);
  for (int j = 0; j < LANES; j++) {
    double along = scalar_shadows[j] * scalar_direction;
    for (int i = 0; i < POOL; i++) along += lane_shadows[j][i] * noise(DIRECTION, i);
    expect(where, "reverse, lane's adjoints", along, want.slope + factors[j] * want.memory_slope, want.tolerance);
  }
}

#define PREPARE(...)
#define WITH_SHADOW(array) AD_LANES(marked + trial.array, (double(*)[POOL])(lane_shadows[0] + trial.array))
#define SCALAR_1(shadow) AD_LANES(s, shadow)
#define ASK_FORWARD(f, marks, a, b, c, w, ...) \
  (__ad_forward_lanes(LANES, slopes, f, a, b, c, w, SCALAR(marks, scalar_shadows), __VA_ARGS__), 0)
#define ASK_REVERSE(f, marks, a, b, c, w, ...) \
  __ad_reverse_lanes(LANES, f, a, b, c, w, SCALAR(marks, scalar_shadows), __VA_ARGS__)

#elif defined AS_SPARSE_JACOBIAN
// The marked pool and the scalar go in, and the pool and the result come out. A pattern that lacks an entry shows.
static double inputs[POOL + 1], outputs[POOL + 1];
static struct ad_sparse jacobian;

static void compare(const char *where, request *forward, request *reverse, int marks_scalar, struct trial trial,
                    struct truth want) {
  for (int i = 0; i <= POOL; i++) inputs[i] = noise(MARKED, i);
  forward(trial, 0);
  for (int i = 0; i <= POOL; i++) {
    outputs[i] = 0;
    for (int k = jacobian.row_start[i], j; k < jacobian.row_start[i + 1]; k++)
      j = jacobian.column[k], outputs[i] += jacobian.value[k] * noise(DIRECTION, j) * (j < POOL || marks_scalar);
  }
  expect(where, "sparse, slope", outputs[POOL], want.slope, want.tolerance);
  expect(where, "sparse, tangents", weighted(outputs, POOL), want.memory_slope, want.tolerance);
  ad_sparse_free(&jacobian);
}

#define PREPARE(f, ...)                                                \
  static void f##_whole(const double *x, double *y, struct trial *t) { \
    struct trial trial = *t;                                           \
    double s = x[POOL];                                                \
    reset(), memcpy(marked, x, sizeof marked);                         \
    y[POOL] = f(__VA_ARGS__), memcpy(y, marked, sizeof marked);        \
  }
#define WITH_SHADOW(array) marked + trial.array
#define ASK_FORWARD(f, ...) \
  (__ad_sparse_jacobian(&jacobian, f##_whole, AD_IN(inputs, POOL + 1), AD_OUT(outputs, POOL + 1), &trial), 0)
#define ASK_REVERSE(...) 0

#else
static real shadow[POOL];
static double scalar_shadow;

static void compare(const char *where, request *forward, request *reverse, int marks_scalar, struct trial trial,
                    struct truth want) {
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
  real along = scalar_shadow * scalar_direction;
  for (int i = 0; i < POOL; i++) along += shadow[i] * noise(DIRECTION, i);
  expect(where, "reverse, adjoints", along, want.slope + want.memory_slope, want.tolerance);
}

#ifdef THROUGH_STRUCTS
// Each array comes behind a struct, so that no marked argument has a type that tells where the reals are.
typedef struct { int length; double *data; } view;
#define PREPARE(f, ...)                                                                              \
  static double f##_viewed(view *a, view *b, view *c, view *w, double s, int n, int m, int steps) { \
    return f(&a->data[0], &b->data[0], &c->data[0], &w->data[0], s, n, m, steps);                    \
  }
#define PASSED(array) (&(view){SIZE, array})
#define TARGET(f) f##_viewed
#else
#define PREPARE(...)
#endif

#ifdef IN_TWO_HALVES
// Split mode. The program's memory is spoilt while the record is pulled back.
static ad_pullback *record;
static double pull_back(double value) {
  static double kept[2][POOL];
  memcpy(kept[0], marked, sizeof marked), memcpy(kept[1], unmarked, sizeof unmarked);
  memset(marked, 0xff, sizeof marked), memset(unmarked, 0xff, sizeof unmarked);
  ad_pull_back(record, 1), ad_release(record);
  memcpy(marked, kept[0], sizeof marked), memcpy(unmarked, kept[1], sizeof unmarked);
  return value;
}
#define GRADIENT_OF(...) pull_back(__ad_record(&record, __VA_ARGS__))
#else
#define GRADIENT_OF __ad_reverse
#endif

#define WITH_SHADOW(array) AD_WRT(PASSED(marked + trial.array), PASSED(shadow + trial.array))
#define SCALAR_1(shadow) AD_WRT(s, shadow)
#define ASK_FORWARD(f, marks, a, b, c, w, ...) __ad_forward(TARGET(f), a, b, c, w, SCALAR(marks, scalar_shadow), __VA_ARGS__)
#define ASK_REVERSE(f, marks, a, b, c, w, ...) GRADIENT_OF(TARGET(f), a, b, c, w, SCALAR(marks, &scalar_shadow), __VA_ARGS__)
#endif

#ifndef PASSED
#define PASSED(array) array
#define TARGET(f) TARGET_OF(f)
#endif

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

#define WITHOUT_SHADOW(array) PASSED(unmarked + trial.array)
#define SCALAR(marks, shadow) SCALAR_##marks(shadow)
#define SCALAR_0(shadow) s
#define PROGRAM(f, marks, a, b, c, w, ...)                                                                      \
  enum { f##_marks_scalar = marks };                                                                            \
  PREPARE(f, a, b, c, w, s, __VA_ARGS__)                                                                        \
  static double f##_forward(struct trial trial, double s) { return ASK_FORWARD(f, marks, a, b, c, w, __VA_ARGS__); } \
  static double f##_reverse(struct trial trial, double s) { return ASK_REVERSE(f, marks, a, b, c, w, __VA_ARGS__); }
#define LIST(...) {__VA_ARGS__}
#define TRIAL(f, sizes, results) \
  APART(compare(#f #sizes, f##_forward, f##_reverse, f##_marks_scalar, (struct trial)LIST sizes, (struct truth)LIST results));
