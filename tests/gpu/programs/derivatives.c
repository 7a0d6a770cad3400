// Each kernel makes requests, and must agree with the same function called in a loop on the host.
#include <ad.h>

#include "check.h"
#include <complex.h>

enum { N = 3001, WEIGHTS = 5 };

static double turned(double x, double y) {
  double complex z = x + I * y;
  return creal(cexp(z) * z / (z + 2)) + cimag(csqrt(-z) * clog(z)) + cabs(z);
}

static double smooth(double x, double y) { return sin(x) * exp(y) + pow(x, y) / sqrt(x + y) + atan2(x, y) * tanh(x) + erf(y) * log1p(x); }

static void both_modes(long i, const double *x, double *out) {
  double dx = 0, dy = 0;
  out[4 * i] = __ad_reverse(smooth, AD_WRT(x[i], &dx), AD_WRT(x[i + 1], &dy));
  out[4 * i + 1] = dx, out[4 * i + 2] = dy;
  out[4 * i + 3] = __ad_forward(smooth, AD_WRT(x[i], 1.0), AD_WRT(x[i + 1], -2.0)) + __ad_forward(turned, AD_WRT(x[i], 1.0), 0.5);
}

// A tape of a constant size, and one that branches and is only bounded.
static double iterate(double x, int steps) {
  for (int k = 0; k < 6; k++) x = x * cos(x) + 0.5;
  for (int k = 0; k < steps && k < 40; k++) x = x > 0.9 ? sin(x * x) : x + 0.3 * x * x;
  return x;
}

static double taped(int i, const double *x) {
  double dx = 0;
  __ad_reverse(iterate, AD_WRT(x[i], &dx), i % 50);
  return dx;
}

// Every index adds to the gradient of the same weights, and to its neighbours' inputs.
static double neuron(const double *w, const double *x, int width) {
  double sum = 0;
  for (int k = 0; k < width; k++) sum += sin(w[k] * x[k]);
  return tanh(sum) * w[0];
}

static double shared(long i, const double *w, double *dw, const double *x, double *dx, int width) {
  return __ad_reverse(neuron, AD_WRT(w, dw), AD_WRT(x + i, dx + i), width);
}

static double shared_scalar(long i, const double *x, double scale, double *dscale) {
  return __ad_reverse(smooth, x[i % N], AD_WRT(scale, dscale));
}

// Local arrays, indexed by data: one inside the request, and a work array that it is given unmarked.
static const double TABLE[4] = {1.5, -0.5, 2.0, 0.25};

static void scatter(const double *x, double *y, double *work) {
  double bins[4] = {0};
  for (int k = 0; k < 3; k++) bins[(int)(7 * x[k]) & 3] += x[k] * TABLE[(int)(11 * x[k]) & 3], work[k] = x[k] * x[2 - k];
  *y = bins[0] * bins[1] + bins[2] * bins[2] + exp(bins[3]) + work[(int)(5 * x[0]) % 3];
}

static void locals(unsigned i, const double *x, double *gradient) {
  double own[3] = {x[i], x[i + 1], x[i + 2]}, shadow[3] = {0}, work[3], y, seed = 1;
  __ad_reverse(scatter, AD_WRT(own, shadow), AD_WRT(&y, &seed), work);
  memcpy(gradient + 3 * (long)i, shadow, sizeof shadow);
}

// A struct by value, whose copy from shared memory has an adjoint that every index adds to.
struct spring { double stiffness, rest[3]; float damping; int power; };

static double energy(const struct spring *shared, double x) {
  struct spring s = *shared;
  return s.stiffness * pow(x + s.rest[(int)(9 * x) % 3], s.power) + s.damping * x;
}

static double springs(long i, const double *x, const struct spring *s, struct spring *ds, struct spring other) {
  return __ad_reverse(energy, AD_WRT(s, ds), x[i]) + __ad_forward(energy, &other, AD_WRT(x[i], 1.0));
}

// Nested requests, and a rule of the user's.
static double wobble(double x) { return floor(8 * x) / 8; }
static double wobble_slope(double x) { return 1 + x; }
AD_PARTIAL(wobble, 0, wobble_slope);

static double wobbly(double x) { return iterate(x, 3) * wobble(x); }
static double slope(double x) {
  double dx = 0;
  return __ad_reverse(wobbly, AD_WRT(x, &dx)), dx;
}

static void nested(long i, const double *x, double *out) {
  out[3 * i] = __ad_forward(slope, AD_WRT(x[i], 1.0));
  out[3 * i + 1] = 0;
  __ad_reverse(slope, AD_WRT(x[i], &out[3 * i + 1]));
  out[3 * i + 2] = __ad_differentiate(__ad_differentiate(smooth, 0), 1)(x[i], 0.5);
}

// A Hessian's product with a vector, summed over the data.
static void add_gradient(const double *w, double *dw, const double *x) { __ad_reverse(neuron, AD_WRT(w, dw), x, WEIGHTS); }
static void curvature(long i, const double *w, const double *v, double *dw, double *hv, const double *x) {
  __ad_forward(add_gradient, AD_WRT(w, v), AD_WRT(dw, hv), x + i);
}

// Functions that a device's library lacks, or has only the values of.
static double gammas(double x) { return lgamma(x) + tgamma(x - 1.3); }
static double special(long i, const double *x) {
  int exponent;
  double whole, sine, cosine, parts = modf(5 * x[i], &whole) + frexp(x[i], &exponent);
  __builtin_sincos(x[i], &sine, &cosine);
  return __ad_forward(gammas, AD_WRT(x[i], 1.0)) + parts + whole * exponent + sine / cosine;
}

static double got[4 * N], want[4 * N], *x, *w;

static void reset(void) { memset(got, 0, sizeof got), memset(want, 0, sizeof want); }

int main(void) {
  x = samples(N + WEIGHTS, 1), w = samples(2 * WEIGHTS, 2);
  double sum = 0;

  __ad_offload(both_modes, N, AD_IN(x, N + 1), AD_OUT(got, 4 * N));
  for (long i = 0; i < N; i++) both_modes(i, x, want);
  ALL_NEAR(got, want, 4 * N, 1e-12);

  for (int i = 0; i < N; i++) sum += taped(i, x);
  NEAR(__ad_offload(taped, N, AD_IN(x, N)), sum, 1e-9);

  reset(), sum = 0;
  for (long i = 0; i < N; i++) sum += shared(i, w, want, x, want + WEIGHTS, WEIGHTS);
  NEAR(__ad_offload(shared, N, AD_IN(w, WEIGHTS), AD_INOUT(got, WEIGHTS), AD_IN(x, N + WEIGHTS),
                    AD_INOUT(got + WEIGHTS, N + WEIGHTS), WEIGHTS + (failures < 0)),
       sum, 1e-12);
  ALL_NEAR(got, want, N + 2 * WEIGHTS, 1e-11);

  // Enough indices for several threads.
  reset(), sum = 0;
  for (long i = 0; i < 40 * N; i++) sum += shared_scalar(i, x, w[0], want);
  NEAR(__ad_offload(shared_scalar, 40 * N, AD_IN(x, N), w[0], AD_INOUT(got, 1)), sum, 1e-12);
  NEAR(got[0], want[0], 1e-11);

  __ad_offload(locals, N, AD_IN(x, N + 2), AD_OUT(got, 3 * N));
  for (long i = 0; i < N; i++) locals(i, x, want);
  ALL_NEAR(got, want, 3 * N, 1e-12);

  struct spring s = {2, {0.1, 0.2, 0.3}, 0.5f, 3}, ds = {0}, ds_host = {0};
  sum = 0;
  for (long i = 0; i < N; i++) sum += springs(i, x, &s, &ds_host, s);
  NEAR(__ad_offload(springs, N, AD_IN(x, N), AD_IN(&s, 1), AD_INOUT(&ds, 1), s), sum, 1e-12);
  NEAR(ds.stiffness, ds_host.stiffness, 1e-11), NEAR(ds.damping, ds_host.damping, 1e-4);
  ALL_NEAR(ds.rest, ds_host.rest, 3, 1e-11);

  sum = 0;
  for (long i = 0; i < N; i++) sum += special(i, x);
  NEAR(__ad_offload(special, N, AD_IN(x, N)), sum, 1e-12);

  __ad_offload(nested, N, AD_IN(x, N), AD_OUT(got, 3 * N));
  for (long i = 0; i < N; i++) nested(i, x, want);
  ALL_NEAR(got, want, 3 * N, 1e-10);

  reset();
  __ad_offload(curvature, N, AD_IN(w, WEIGHTS), AD_IN(w + WEIGHTS, WEIGHTS), AD_INOUT(got, WEIGHTS),
               AD_INOUT(got + WEIGHTS, WEIGHTS), AD_IN(x, N + WEIGHTS));
  for (long i = 0; i < N; i++) curvature(i, w, w + WEIGHTS, want, want + WEIGHTS, x);
  ALL_NEAR(got, want, 2 * WEIGHTS, 1e-10);
  return finish();
}
