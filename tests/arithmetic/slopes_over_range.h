// Checks each slope over the whole range of the type `real`, against a textbook formula in 113 bits. The derivative
// that meets the slope is small, 1 or large. Wherever it, the value and the result are normal numbers, the result must
// be right, and must come with no exception or errno that the function lacks.
#include "case.h"
#include <errno.h>
#include <fenv.h>

typedef __float128 quad;
#define Q(name) quad name##f128(quad);
Q(sqrt) Q(cbrt) Q(exp) Q(exp2) Q(exp10) Q(expm1) Q(log) Q(log2) Q(log10) Q(log1p) Q(sin) Q(cos) Q(tan) Q(asin) Q(acos)
Q(atan) Q(sinh) Q(cosh) Q(tanh) Q(asinh) Q(acosh) Q(atanh) Q(erf) Q(erfc) Q(lgamma) Q(tgamma) Q(j0) Q(j1) Q(y0) Q(y1) Q(fabs)
quad powf128(quad, quad), hypotf128(quad, quad), atan2f128(quad, quad), ldexpf128(quad, int);
quad jnf128(int, quad), ynf128(int, quad);

static quad size(quad x) { return x < 0 ? -x : x; }

// Euler-Maclaurin's sum, taken so far out that its first terms do. The steps to there are added without loss.
static quad digamma(quad x) {
  quad pi = 4 * atanf128(1), sum = 0, lost = 0;
  if (x < 0) return digamma(1 - x) - pi / tanf128(pi * (x - (long)x));
  for (; x < 1000; x++) {
    quad term = lost - 1 / x, next = sum + term;
    lost = term - (next - sum), sum = next;
  }
  quad r = 1 / x / x;
  return sum + logf128(x) - 1 / x / 2 - r * (1 - r * (1 - r * (1 - r * (1 - r * 20 / 11) * 21 / 20) * 10 / 21) / 10) / 12;
}

// Each is a function of x, with a second operand c where it takes one, and its slope.
#define FUNCTIONS(X)                                                                                    \
  X(inverse, 1 / x, -1 / x / x) X(over, x / c, 1 / c) X(under, c / x, -(c / x) / x)                     \
  X(sqrt, M(sqrt)(x), 1 / sqrtf128(x) / 2) X(cbrt, M(cbrt)(x), cbrtf128(x) / x / 3)                     \
  X(base, M(pow)(x, c), c * (powf128(x, c) / x)) X(power, M(pow)(c, x), powf128(c, x) * logf128(c))     \
  X(cube, M(pow)(x, 3), 3 * x * x) X(inverse_square, M(pow)(x, -2), -2 / x / x / x)                     \
  X(hypot, M(hypot)(x, c), x / hypotf128(x, c))                                                         \
  X(rise, M(atan2)(x, c), c / hypotf128(x, c) / hypotf128(x, c))                                        \
  X(run, M(atan2)(c, x), -c / hypotf128(x, c) / hypotf128(x, c))                                        \
  X(exp, M(exp)(x), expf128(x)) X(exp2, M(exp2)(x), exp2f128(x) * logf128(2))                           \
  X(exp10, M(exp10)(x), exp10f128(x) * logf128(10)) X(log, M(log)(x), 1 / x)                            \
  X(log2, M(log2)(x), 1 / x / logf128(2)) X(log10, M(log10)(x), 1 / x / logf128(10))                    \
  X(log1p, M(log1p)(x), 1 / (1 + x)) X(ldexp, M(ldexp)(x, GREATEST + 20), ldexpf128(1, GREATEST + 20))  \
  X(sin, M(sin)(x), cosf128(x)) X(cos, M(cos)(x), -sinf128(x)) X(tan, M(tan)(x), 1 / cosf128(x) / cosf128(x)) \
  X(asin, M(asin)(x), 1 / sqrtf128((1 - x) * (1 + x))) X(acos, M(acos)(x), -1 / sqrtf128((1 - x) * (1 + x))) \
  X(atan, M(atan)(x), 1 / (1 + x * x)) X(sinh, M(sinh)(x), coshf128(x)) X(cosh, M(cosh)(x), sinhf128(x)) \
  X(asinh, M(asinh)(x), 1 / hypotf128(x, 1)) X(acosh, M(acosh)(x), 1 / x / sqrtf128((x - 1) / x * ((x + 1) / x))) \
  X(atanh, M(atanh)(x), 1 / ((1 - x) * (1 + x))) X(lgamma, M(lgamma)(x), digamma(x))                    \
  X(tgamma, M(tgamma)(x), tgammaf128(x) * digamma(x))
// These are judged where the slope itself is a normal number.
#define SATURATING(X)                                                                                   \
  X(tanh, M(tanh)(x), 1 / coshf128(x) / coshf128(x)) X(expm1, M(expm1)(x), expf128(x))                  \
  X(erf, M(erf)(x), expf128(-x * x) / sqrtf128(atanf128(1)))                                            \
  X(erfc, M(erfc)(x), -expf128(-x * x) / sqrtf128(atanf128(1)))                                         \
  X(j0, M(j0)(x), -j1f128(x)) X(j1, M(j1)(x), j0f128(x) - j1f128(x) / x) X(y0, M(y0)(x), -y1f128(x))    \
  X(y1, M(y1)(x), y0f128(x) - y1f128(x) / x) X(jn, M(jn)(3, x), jnf128(2, x) - 3 / x * jnf128(3, x))    \
  X(yn, M(yn)(2, x), y1f128(x) - 2 / x * ynf128(2, x))

struct subject {
  const char *name, *text;
  void (*value)(const real *, real, real *);
  real (*derivative)(int, real, real, real);
  quad (*slope)(quad, quad);
};

#define DEFINE(name, formula, true_slope)                                            \
  static void name##_value(const real *in, real c, real *y) {                        \
    real x = *in;                                                                    \
    *y = formula;                                                                    \
  }                                                                                  \
  static real name##_derivative(int is_forward, real x, real c, real given) {        \
    real y, got = 0;                                                                 \
    if (is_forward) __ad_forward(name##_value, AD_WRT(&x, &given), c, AD_WRT(&y, &got)); \
    else __ad_reverse(name##_value, AD_WRT(&x, &got), c, AD_WRT(&y, &given));        \
    return got;                                                                      \
  }                                                                                  \
  static quad name##_slope(quad x, quad c) { return true_slope; }
FUNCTIONS(DEFINE) SATURATING(DEFINE)

static quad power_of_two(int exponent) { return ldexpf128(1, exponent); }
static int fits(quad x, int greatest) { return size(x) >= power_of_two(2 - greatest) && size(x) < power_of_two(greatest - 1); }
static int troubles(void) { return fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW) || errno; }
static void calm(void) { feclearexcept(FE_ALL_EXCEPT), errno = 0; }

static int check_point(const struct subject *s, int saturates, real x, real c) {
  real y;
  calm(), s->value(&x, c, &y);
  if (troubles() || !fits(y, GREATEST)) return 0;
  quad slope = s->slope(x, c), ulp = power_of_two(1 - DIGITS);
  if (!fits(slope, saturates ? GREATEST : 16384)) return 0;
  // An error in the last place of an operand would do as much. In 113 bits, the formula's own rounding counts too.
  quad allowed = (DIGITS < 113 ? 8 : 128) * (ulp * size(slope) + size(s->slope(x - x * ulp, c) - slope) + size(s->slope(x, c - c * ulp) - slope));
  int judged = 0;
  for (int k = 0; k < 10 && allowed == allowed; k++) {
    real given = power_of_two((k / 2 - 2) * (GREATEST / 2 - 8));
    quad want = slope * given;
    if (!fits(want, GREATEST - 4)) continue;
    calm();
    volatile real got = s->derivative(k % 2, x, c, given);
    int is_troubled = troubles();
    judged++;
    if (!is_troubled && size(got / (quad)given - slope) <= allowed) continue;
    if (failures++ < 40)
      fprintf(stderr, "%s at %Lg with %Lg, %s from %Lg: %sgot %.20Lg, want %.20Lg\n", s->name, (long double)x, (long double)c,
              k % 2 ? "forward" : "reverse", (long double)given, is_troubled ? "exception, " : "", (long double)got, (long double)want);
  }
  return judged;
}

static void check(const struct subject *s, int saturates) {
  quad far = power_of_two(GREATEST * 7 / 8), others[] = {2.5, -3, 0.3, 1 / far, -1 / far, far, 1 / sqrtf128(far), sqrtf128(far)};
  int judged = 0, count = strstr(s->text, "c)") || strstr(s->text, "(c") || strchr(s->text, '/') ? 8 : 1;
  for (int exponent = 2 - GREATEST; exponent < GREATEST; exponent += abs(exponent) < 12 ? 1 : 1 + abs(exponent) / 9)
    for (int k = 0; k < 4 * count; k++) {
      quad x = (k & 1 ? -1 : 1) * (k & 2 ? 1.37 : 1.99) * power_of_two(exponent);
      judged += check_point(s, saturates, x, others[k / 4]);
    }
  if (judged < 20 && (GREATEST < 16384 || strcmp(s->name, "ldexp"))) failures++, fprintf(stderr, "%s was hardly judged\n", s->name);
}

#define SUBJECT(name, formula, true_slope) {#name, #formula, name##_value, name##_derivative, name##_slope},
int main(void) {
  static const struct subject functions[] = {FUNCTIONS(SUBJECT)}, saturating[] = {SATURATING(SUBJECT)};
  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) check(&functions[i], 0);
  for (size_t i = 0; i < sizeof saturating / sizeof *saturating; i++) check(&saturating[i], 1);
  return failures != 0;
}
