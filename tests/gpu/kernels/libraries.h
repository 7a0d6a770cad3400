// The emulator's libdevice and OCML.
#include <math.h>

// Solves f(y) = x by bisection.
static double invert(double f(double), double x) {
  double low = -10, high = 10, rises = f(high) > f(low);
  for (int i = 0; i < 64; i++) *((f((low + high) / 2) < x) == rises ? &low : &high) = (low + high) / 2;
  return low;
}

static double bessel_i(int order, double x) {
  double term = order ? x / 2 : 1, sum = term;
  for (int k = 1; k < 60; k++) sum += term *= x * x / (4 * k * (k + order));
  return sum;
}

static double normal(double x) { return erfc(-x * M_SQRT1_2) / 2; }

#define BOTH(name, value) double __nv_##name(double x) { return value; } double __ocml_##name##_f64(double x) { return value; }
BOTH(sin, sin(x)) BOTH(cos, cos(x)) BOTH(exp, exp(x)) BOTH(log, log(x)) BOTH(tanh, tanh(x)) BOTH(rsqrt, 1 / sqrt(x))

#define ONE(name, value) double __nv_##name(double x) { return value; }
ONE(sinpi, sin(M_PI * x)) ONE(cospi, cos(M_PI * x)) ONE(rcbrt, 1 / cbrt(x)) ONE(erfinv, invert(erf, x)) ONE(erfcinv, invert(erfc, x))
ONE(normcdf, normal(x)) ONE(normcdfinv, invert(normal, x)) ONE(erfcx, expl((long double)x * x) * erfcl(x)) ONE(sqrt, sqrt(x))
ONE(cyl_bessel_i0, bessel_i(0, x)) ONE(cyl_bessel_i1, bessel_i(1, x)) ONE(lgamma, lgamma(x)) ONE(tgamma, tgamma(x))
ONE(drcp_rd, 1 / x) ONE(dsqrt_ru, sqrt(x)) ONE(fabs, fabs(x)) ONE(floor, floor(x)) ONE(ceil, ceil(x)) ONE(trunc, trunc(x))

#define TWO(name, value) double __nv_##name(double a, double b) { return value; }
TWO(dadd_rn, a + b) TWO(dsub_rz, a - b) TWO(dmul_ru, a * b) TWO(ddiv_rd, a / b) TWO(hypot, hypot(a, b)) TWO(rhypot, 1 / hypot(a, b))
TWO(remainder, remainder(a, b))

double __nv_fma_rn(double a, double b, double c) { return fma(a, b, c); }
double __nv_norm3d(double a, double b, double c) { return hypot(hypot(a, b), c); }
double __nv_norm4d(double a, double b, double c, double d) { return hypot(hypot(a, b), hypot(c, d)); }
double __nv_rnorm3d(double a, double b, double c) { return 1 / __nv_norm3d(a, b, c); }
double __nv_rnorm4d(double a, double b, double c, double d) { return 1 / __nv_norm4d(a, b, c, d); }
double __nv_norm(int count, const double *x) { return count ? hypot(*x, __nv_norm(count - 1, x + 1)) : 0; }
double __nv_rnorm(int count, const double *x) { return 1 / __nv_norm(count, x); }
double __nv_modf(double x, double *whole) { return modf(x, whole); }
double __nv_frexp(double x, int *exponent) { return frexp(x, exponent); }
double __nv_ldexp(double x, int exponent) { return ldexp(x, exponent); }
double __nv_remquo(double a, double b, int *quotient) { return remquo(a, b, quotient); }
void __nv_sincospi(double x, double *sine, double *cosine) { sincos(M_PI * x, sine, cosine); }
int __nv_isnand(double x) { return isnan(x); }
int __nv_double2int_rd(double x) { return floor(x); }
int __nv_double2hiint(double x) { return __builtin_bit_cast(long, x) >> 32; }
int __nv_double2loint(double x) { return __builtin_bit_cast(long, x); }
double __nv_hiloint2double(int high, unsigned low) { return __builtin_bit_cast(double, (long)high << 32 | low); }
