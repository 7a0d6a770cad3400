#include <assert.h>
#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

double misfit(const double *p, const double *y, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++) {
    double error = p[0] * exp(-p[1] * i) - y[i];
    sum += error * error;
  }
  return sum;
}

double dot(const double *a, double *b, long n) {
  double sum = 0;
  for (long i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}

unsigned long address_of(const double *x) { return (unsigned long)x; }
float scaled(const float *x, float by, unsigned char n) { return by * x[n]; }
double squares_in_place(double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++) x[i] *= x[i], sum += x[i];
  return sum;
}

int residual(const double *u, double *r, int n, double lambda) {
  for (int i = 0; i < n; i++) r[i] += (i ? u[i - 1] : 0) - 2 * u[i] + (i + 1 < n ? u[i + 1] : 0) + lambda * exp(u[i]);
  return n;
}

double chain(const double *x, int n) {
  double sum = 0;
  for (int i = 1; i < n; i++) sum += x[i - 1] * x[i] * x[i];
  return sum;
}

struct spring { int count; double stiffness; float rest[2]; const double *weights; };
double energy(const struct spring *s, double x) {
  double sum = 0;
  for (int i = 0; i < s->count; i++) sum += s->weights[i];
  return sum * s->stiffness * (x - s->rest[1]) * (x - s->rest[1]);
}

struct point { double x, y; };
struct point turned(struct point p, double scale) { return (struct point){-scale * p.y, scale * p.x}; }
double areas(const struct point *points, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += points[i].x * points[i].y;
  return sum;
}

double norm(double complex z) { return creal(z) * creal(z) + 3 * cimag(z); }

struct wave {
  double complex amplitude;
};
double power(const struct wave *waves, int n) { return norm(waves[n - 1].amplitude); }
double by_name(const char *name, const double *w, double x) { return strlen(name) * (w ? *w : 1) * x; }

struct point *new_point(double x) {
  struct point *p = malloc(sizeof *p);
  return p->x = p->y = x, p;
}

/* The C library has these names too. */
static double gain = 1;
void step(double to) { gain = to; }
double y1(double x) { return gain * x * x; }

double table(double);
double tabulated(double x) { return x * table(x); }

double jump(const double *x, int n) {
  double *copy = malloc(n * sizeof *copy), product = 1;
  for (int i = 0; i < n; i++) copy[i] = x[i] == 0 ? 1 : x[i];
  for (int i = 0; i < n; i++) product *= sin(copy[i]);
  free(copy);
  return product;
}

double root(double x) {
  if (x < -10) exit(3);
  assert(x > 0);
  return sqrt(x);
}

static int calls;
int count_calls(void) { return calls; }
double counted(const double *x, int n) { return calls++, chain(x, n); }

void waits_for(volatile const int *flag) { while (!*flag) {} }
