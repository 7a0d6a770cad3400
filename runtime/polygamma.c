/* The derivatives of lgamma, which libm lacks. */
#ifdef QUAD
typedef float real __attribute__((mode(TF)));
real logf128(real), floorf128(real), ceilf128(real);
#define MATH(name) name##f128
enum { TERMS = 12, FAR = 36 };
#elif defined DEVICE
#include <math.h>
typedef double real;
#define MATH(name) name
enum { TERMS = 8, FAR = 12 };
#else
#include <math.h>
typedef long double real;
#define MATH(name) name##l
enum { TERMS = 8, FAR = 20 };
#endif

static real inverse_power(real x, int order) {
  real power = 1;
  while (order--) power /= x;
  return power;
}

/* For x > 0: steps up by psi(x + 1) = psi(x) + 1 / x until the asymptotic series is accurate. */
static real positive(int order, real x) {
  static const int bernoulli[][2] = {{1, 6}, {-1, 30},     {1, 42},      {-1, 30},       {5, 66},       {-691, 2730},
                                     {7, 6}, {-3617, 510}, {43867, 798}, {-174611, 330}, {854513, 138}, {-236364091, 2730}};
  real factorial = 1, sum = 0;
  for (int i = 2; i <= order; i++) factorial *= i;
  for (; x < FAR + 2 * order; x++) sum += inverse_power(x, order + 1);
  real power = inverse_power(x, order), weight = power;
  sum += (order ? power / order : -MATH(log)(x)) + power / x / 2;
  for (int k = 1; k <= TERMS; k++) {
    weight *= (real)(k == 1 ? 1 : 2 * k + order - 2) * (2 * k + order - 1) / ((2 * k - 1) * 2 * k) / x / x;
    sum += weight * bernoulli[k - 1][0] / bernoulli[k - 1][1];
  }
  return (order % 2 ? factorial : -factorial) * sum;
}

static real polygamma(int order, real x) {
  if (!(x <= 0)) return positive(order, x);
  /* The reflection formula's remainder has period 1, so it is taken at the distances to the nearest poles. */
  real sign = order % 2 ? -1 : 1, above = x - MATH(floor)(x), below = above ? MATH(ceil)(x) - x : 1;
  return sign * (positive(order, 1 - x) - positive(order, below)) + positive(order, above);
}

/* They claim no purity, since a call must stay where exceptions are held. */
#define POLYGAMMA(type, suffix, kind) \
  __attribute__((kind)) type __adcc_polygamma##suffix(int order, type x) { return polygamma(order, x); }
#ifdef QUAD
POLYGAMMA(real, f128, noinline)
#elif defined DEVICE
POLYGAMMA(float, f, flatten) POLYGAMMA(double, , flatten)
#else
POLYGAMMA(float, f, noinline) POLYGAMMA(double, , noinline) POLYGAMMA(long double, l, noinline)
#endif
