// Threads that read the same memory all add to its adjoint: in windows of their own, in place, or atomically.
// flags: -fopenmp
// opt: -O1 "-O3 -march=native" "-O2 --ad-plan=store-all"
#include "threads.h"

enum { N = 40, LARGE = 1 << 16 };

static double *spread(const double *x, int count) {
  double *all = malloc(count * sizeof *all);
  for (int i = 0; i < count; i++) all[i] = x[i % 3] * (i % 17 - 8) / 16;
  return all;
}

static double squares(double *v, int count) {
  double sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
  for (int i = 0; i < count; i++) sum += v[i] * v[i];
  free(v);
  return sum / count;
}

// Neighbouring threads share a row, and the buffers swap within the region.
static double stencil(const double *x) {
  double *first = spread(x, N * N), *second = spread(x, N * N);
#pragma omp parallel
  for (double *u = first, *next = second, *old, t = 0; t < 4; t++, old = u, u = next, next = old) {
#pragma omp for
    for (int i = 1; i < N - 1; i++)
      for (int c = i * N + 1; c < i * N + N - 1; c++)
        next[c] = u[c] + 0.1 * x[0] * (u[c - 1] * u[c + 1] + u[c - N] - u[c + N]);
  }
  free(second);
  return squares(first, N * N);
}
REQUESTS(stencil)

// A thread reads back what it has just written, so it must see its own additions.
static double recurrence(const double *x) {
  double *rows = spread(x, N * N), *weights = spread(x, N);
#pragma omp parallel for
  for (int i = 0; i < N; i++) {
    for (int j = 2; j < N; j++) rows[i * N + j] = sin(rows[i * N + j - 2]) + weights[j];
    for (int j = 0; j < N / 2; j++) rows[i * N + j] *= rows[i * N + j + N / 2];
    rows[i * N] += rows[i * N + i % 7 + 1];
  }
  free(weights);
  return squares(rows, N * N);
}
REQUESTS(recurrence)

// Too few reads, too far apart, to pay for a window.
static double scattered(const double *x) {
  double *table = spread(x, LARGE), *out = spread(x, 64);
#pragma omp parallel for
  for (int i = 0; i < 64; i++) {
    for (unsigned j = 0; j < 64; j++) out[i] += table[(i / 8 + j) * 2654435761u % LARGE] * table[j % 5];
    for (int j = 0; j < 16; j++) out[i] += table[j * (LARGE / 16) + i % 2];
  }
  free(table);
  return squares(out, 64);
}
REQUESTS(scattered)

struct body { double position, force; float mass; long double charge; };

static double members(const double *x) {
  struct body bodies[N];
  double sum = 0;
  for (int i = 0; i < N; i++) bodies[i] = (struct body){x[0] * i / N, 0, x[1] + i % 2, x[2]};
#pragma omp parallel for
  for (int i = 0; i < N; i++) {
    struct body own = bodies[i], first;
    memcpy(&first.position, &bodies[0].position, sizeof first.position);
    for (int j = 0; j < N; j++)
      bodies[i].force += bodies[j].mass * bodies[j].charge * (own.position - bodies[j].position + first.position);
  }
  for (int i = 0; i < N; i++) sum += bodies[i].force * i;
  return sum / (N * N);
}
REQUESTS(members)

// Memory that is not marked has its shadows in the request's map, and threads allocate for each other.
static double *unmarked, *rows[N];

static double through_memory(const double *x) {
  double sum = 0;
#pragma omp parallel
  {
#pragma omp for schedule(dynamic)
    for (int i = 0; i < N; i++) rows[i] = spread(x, 5), unmarked[i * 300] = x[i % 3] * x[0];
#pragma omp for schedule(dynamic) reduction(+ : sum)
    for (int i = 0; i < N; i++) {
      sum += rows[N - 1 - i][i % 5] * unmarked[i / 4 * 300];
      free(rows[N - 1 - i]);
    }
  }
  return sum;
}
REQUESTS(through_memory)

// The inner region has a team of its own only if the outer one has a single thread.
static double recursive(const double *x, int depth) {
  double sum = 0, own = x[depth] * x[0];
#pragma omp parallel for reduction(+ : sum) if (depth != 2 || x[0] > 0)
  for (int i = 0; i < 4; i++) sum += sin(own + i) * (depth ? recursive(x, depth - 1) : own);
  return sum;
}
static double regions_in_regions(const double *x) { return recursive(x, 2); }
REQUESTS(regions_in_regions)

int main(void) {
  unmarked = calloc(300 * N, sizeof *unmarked);
  CHECK_THREADS(stencil, 3, AT(0.5, 1.25, -0.75));
  CHECK_THREADS(recurrence, 3, AT(0.5, 1.25, -0.75));
  CHECK_THREADS(scattered, 3, AT(0.5, 1.25, -0.75));
  CHECK_THREADS(members, 3, AT(0.5, 1.25, -0.75), TOLERANCE(1e-5));
  CHECK_THREADS(through_memory, 3, AT(0.5, 1.25, -0.75));
  CHECK_THREADS(regions_in_regions, 3, AT(0.5, 1.25, -0.75));
  CHECK_THREADS(regions_in_regions, 3, AT(-0.5, 1.25, -0.75));
  return failures != 0;
}
