// Every schedule gives a thread other iterations, and its reverse sweep must undo just those.
// flags: -fopenmp
// opt: -O0 -O2
#include "threads.h"

enum { N = 300 };
#define PRAGMA(text) _Pragma(#text)
#define SCHEDULED(name, index, ...)                                                  \
  static double name(const double *x) {                                              \
    double y[N], sum = 0, scale = x[2];                                              \
    PRAGMA(omp parallel for __VA_ARGS__)                                             \
    for (index i = 0; i < N; i++) y[i] = sin(x[i % 2] + 0.01 * i) * scale;           \
    for (int i = 0; i < N; i++) sum += y[i] * y[(i + 7) % N];                        \
    return sum / N;                                                                  \
  }                                                                                  \
  REQUESTS(name)
SCHEDULED(in_chunks, unsigned, schedule(static, 7))
SCHEDULED(dynamic, int, schedule(dynamic, 3))
SCHEDULED(guided, long, schedule(guided))
SCHEDULED(at_run_time, size_t, schedule(runtime) if (x[0] > 0))

static double collapsed(const double *x) {
  double sum = 0;
#pragma omp parallel for collapse(2) reduction(+ : sum)
  for (int i = 0; i < 9; i++)
    for (int j = 20; j > 0; j -= 3) sum += cos(x[0] * i + x[1] * j / 8) * x[2];
  return sum;
}
REQUESTS(collapsed)

// The second loop reads what the same thread wrote, with no barrier in between.
static double unwaited(const double *x) {
  double y[N], z[N], sum = 0;
#pragma omp parallel
  {
#pragma omp for schedule(static) nowait
    for (int i = 0; i < N; i++) y[i] = x[0] * sin(0.01 * i * x[1]);
#pragma omp for schedule(static)
    for (int i = 0; i < N; i++) z[i] = y[i] * y[i] * x[2];
#pragma omp for reduction(+ : sum)
    for (int i = 0; i < N; i++) sum += z[N - 1 - i] * y[i];
  }
  return sum / N;
}
REQUESTS(unwaited)

int main(void) {
  CHECK_THREADS(in_chunks, 3, AT(0.5, 1.25, -0.75));
  CHECK_THREADS(dynamic, 3, AT(0.5, 1.25, -0.75));
  CHECK_THREADS(guided, 3, AT(0.5, 1.25, -0.75));
  CHECK_THREADS(at_run_time, 3, AT(0.5, 1.25, -0.75));
  CHECK_THREADS(at_run_time, 3, AT(-0.5, 1.25, -0.75));
  CHECK_THREADS(collapsed, 3, AT(0.5, 1.25, -0.75));
  CHECK_THREADS(unwaited, 3, AT(0.5, 1.25, -0.75));
  return failures != 0;
}
