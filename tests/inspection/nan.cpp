// With --ad-inspect=nan, each kind of request names the operation that spoilt a result, and no other.
// flags: --ad-inspect=nan
#include "case.h"
#include <ad.hpp>
#include <string>

static double root(double x) { return sqrt(x); }
static double sum_of_roots(const double *x) { return root(x[0]) + root(x[1]); }
static float in_float(const float *x) { return 2 * sqrtf(x[1]); }
static void into_array(const double *x, double *y) { y[0] = x[0], y[1] = cbrt(x[1]); }
static double of_negative(const double *x) {
  double logarithm = log(x[1] - 1);
  return logarithm * x[0];
}
static double twice(const double *x) { return 2 * x[0]; }

struct Holder { double *values; };
static double behind_pointer(const Holder *holder) { return asin(holder->values[0]); }
static void writes_behind_pointer(double x, Holder *holder) { holder->values[1] = acos(x); }

static double harmless(const double *x) {
  double scratch[2] = {root(x[1]), x[0]};
  if (scratch[0] < 1) scratch[0] = 3 * x[1];
  return scratch[0] + scratch[1];
}
REQUESTS(harmless)

template <class Request> static void names(const char *wanted, Request request) {
  const char *error = ad_try([](void *request) { (*static_cast<Request *>(request))(); }, &request);
  if (!error || !strstr(error, wanted)) fprintf(stderr, "got %s, want %s\n", error ? error : "no error", wanted), failures++;
}

int main() {
  double x[2] = {1, 0};
#define NAMES(wanted, ...) names(wanted, [&] { double dx[2] = {0, 0}, v[2] = {1, 1}, y[4], dy[4]; __VA_ARGS__; })
  const char *at_root = "nan.cpp:7:39: error: a derivative that reaches a result becomes infinite at sqrt(0) = 0\n"
                        "nan.cpp:8:67: note: `root` is called here, in `sum_of_roots`";
  NAMES(at_root, __ad_reverse(sum_of_roots, AD_WRT(x, dx)));
  NAMES(at_root, __ad_forward(sum_of_roots, AD_WRT(x, v)));
  NAMES(at_root, __ad_gradient(dx, sum_of_roots, AD_IN(x, 2)));
  NAMES("sqrt(0) = 0", __ad_reverse(root, AD_WRT(x[1], dx)));
  NAMES("sqrt(0) = 0", float p[2] = {1, 0}, dp[2] = {0, 0}; __ad_reverse(in_float, AD_WRT(p, dp)));
  NAMES("sqrt(0) = 0", ad_pullback *back; __ad_record(&back, sum_of_roots, AD_WRT(x, dx)); ad_pull_back(back, 1), ad_release(back));
  NAMES("cbrt(0) = 0", __ad_forward(into_array, AD_WRT(x, v), AD_WRT(y, dy)));
  NAMES("cbrt(0) = 0", double J[4]; __ad_jacobian(J, into_array, AD_IN(x, 2), AD_OUT(y, 2)));
  NAMES("nan.cpp:7:", __ad_hessian(y, sum_of_roots, AD_IN(x, 2)));
  NAMES("log(-1) = ", __ad_reverse(of_negative, AD_WRT(x, dx)));
  NAMES("log(-1) = ", __ad_forward(of_negative, AD_WRT(x, v)));
  NAMES("is NaN when it arrives at", v[0] = NAN; __ad_forward(twice, AD_WRT(x, v)));
  NAMES("asin(1) = ", Holder holder{x}, shadow{dx}; __ad_reverse(behind_pointer, AD_WRT(&holder, &shadow)));
  NAMES("acos(1) = 0", Holder holder{y}, shadow{dy}; __ad_forward(writes_behind_pointer, AD_WRT(x[0], 1.0), AD_WRT(&holder, &shadow)));
  CHECK(harmless, 2, AT(1, 0), GRADIENT(1, 3));
  return failures != 0;
}
