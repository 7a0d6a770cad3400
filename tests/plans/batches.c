// Loops whose iterations run side by side, then near misses. Either way the value keeps every bit, at counts that
// fill no batch, whole batches, and batches with some left over.
// opt: -O0 -O2 "-O3 -march=native -fno-math-errno"
#include "case.h"
#include <errno.h>

static volatile int items, width = 5;
static double data[64 * 5];
static int picks[64];

static double long_body(const double *x) {
  double sum = 0, largest = -9;
  for (int i = 0, n = items; i < n; i++) {
    double a = x[0] * data[i] + x[1], b = x[picks[i] % 3] / (2 + a * a), c = a * b - x[2] * data[2 * i];
    sum += c * c + a * b * c / (3 + b * b);
    largest = c > largest ? c : largest;
  }
  return sum + largest;
}

// Lanes that are off would read through a wild index, divide by zero and take the root of a negative number.
static double masks(const double *x) {
  double sum = 0;
  for (int i = 0, n = items; i < n; i++) {
    double a = x[0] * data[i] + x[1] * data[i + 1], term = a * x[2];
    int divisor = picks[i] % 4;
    if (divisor > 0) {
      term = data[(divisor - 1) * (1 << 28) % 7] * a / (2 + a * a) + 12 / divisor * a * a;
      if (data[i] > 0.1) term *= sqrt(data[i] * x[0]) / (1 + a * a);
    }
    sum += term * term / (1 + term * term);
  }
  return sum;
}

static double conditional_sum(const double *x) {
  double sum = 0;
  for (int i = 0, n = items; i < n; i++) {
    double a = x[0] - data[3 * i], b = x[1] - data[3 * i + 1], c = x[2] * data[3 * i + 2], r = a * a + b * b + c * c;
    if (data[i] < 0.3) sum += (1 / r - 1) / (r * r) + a / (1 + r);
  }
  return sum;
}

// The array is copied, updated in place, and read after the loop. The factor of the sum is known before it.
static double work_array(const double *x) {
  int m = width;
  double *w = calloc(m, sizeof *w), start[5] = {x[0], x[1], x[2], 1, x[0] * x[1]}, rate = x[2], sum = 0;
  for (int i = 0, n = items; i < n; i++) {
    memcpy(w, start, m * sizeof *w);
    for (int t = 0; t < m; t++)
      for (int j = t + 1; j < m; j++) w[j] += data[i * m + t] * w[j - 1] / (2 + w[t] * w[t]);
    sum += w[m - 1];
  }
  double last = w[1];
  free(w);
  return exp(-rate) * sum + last;
}

static double own_elements(const double *x) {
  int n = items, m = width;
  double *out = calloc(64, sizeof *out), *bins = calloc(4, sizeof *bins), sum = 0;
  for (int i = 0; i < n; i++) {
    double state = x[0];
    for (int t = 0; t < m; t++) state += x[1] * data[t] * state / (1 + data[i] * data[i] + state * state);
    out[i] += state * x[2];
    bins[picks[i] % 4] += state;
  }
  for (int i = 0; i < n; i++) sum += out[i] * bins[i % 4];
  free(out), free(bins);
  return sum;
}

// Only the rehearsal can tell that an iteration reads the element which the one before left.
static double stale_element(const double *x) {
  int m = width;
  double *w = calloc(m + 1, sizeof *w), sum = 0;
  for (int i = 0, n = items; i < n; i++) {
    for (int j = 0; j < m; j++) w[j] = x[j % 3] * data[i * m + j] / (2 + x[0] * x[0]);
    for (int j = 1; j <= m; j++) w[j] = 0.5 * w[j] + w[j - 1] / (2 + w[j] * w[j]);
    sum += w[m];
  }
  free(w);
  return sum;
}

static double written_by_some(const double *x) {
  int m = width;
  double *w = calloc(m, sizeof *w), sum = 0;
  for (int i = 0, n = items; i < n; i++) {
    double part = 0;
    for (int j = 0; j < m; j++)
      if (data[i * m + j] > 0) w[j] = x[j % 3] * data[i] / (2 + x[0] * x[0]);
    for (int j = 0; j < m; j++) part += w[j] / (2 + w[j] * w[j]);
    sum += part;
  }
  free(w);
  return sum;
}

static double recurrence(const double *x) {
  double state = x[0];
  for (int i = 0, n = items; i < n; i++)
    for (int j = 0, m = width; j < m; j++) state += 0.1 * x[1] * data[i] / (1 + state * state);
  return state * x[2];
}

static double ragged(const double *x) {
  double sum = 0;
  for (int i = 0, n = items; i < n; i++) {
    double part = x[2];
    for (int j = 0; j <= picks[i] % 5; j++) part += x[0] * data[j] / (x[1] * x[1] + part * part);
    sum += part;
  }
  return sum;
}

static double neighbours(const double *x) {
  int n = items;
  double *out = calloc(65, sizeof *out);
  for (int i = 0; i < n; i++) {
    double a = x[0] * data[i] + x[1], b = x[2] / (2 + a * a);
    out[i + 1] = a * b / (3 + b * b) + 0.5 * out[i];
  }
  double last = out[n];
  free(out);
  return last;
}

#define ALL(each)                                                                                     \
  each(long_body) each(masks) each(conditional_sum) each(work_array) each(own_elements) each(stale_element) \
      each(written_by_some) each(recurrence) each(ragged) each(neighbours)
ALL(REQUESTS)

int main(void) {
  for (int i = 0; i < 64 * 5; i++) data[i] = sin(1.7 * i * i), picks[i / 5] = i * i % 23;
  const double at[] = {0.7, -1.3, 0.4};
  for (int count = 0; count < 4; count++) {
    items = (int[]){3, 8, 24, 37}[count];
#define TRY(f)                                       \
  CHECK(f, 3, AT(0.7, -1.3, 0.4), TOLERANCE(1e-7)); \
  expect(#f, "bits", f##_reverse(at, (double[3]){0}), f(at), 0);
    ALL(TRY)
  }
  EXPECT(errno, 0);
  return failures != 0;
}
