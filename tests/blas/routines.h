// Tries each routine with every layout, transpose, triangle and stride, on operands that all vary. The includer
// defines `real`, NAME(routine), TOLERANCE_OF_DIFFERENCES, and perhaps CBLAS and NESTED.
#include "../case.h"

enum { A = 0, B = 30, C = 60, ALPHA = 90, BETA, SIZE, LEADING = 5 };
enum routine { DOT, NRM2, AXPY, SCAL, COPY, GEMV, GER, SYMV, GEMM, SYRK, TRSM, POTRF, POTRS, GETRF, GETRS, GESV, END };

#ifdef CBLAS
#include <cblas.h>
#define LAST TRSM
#define LAYOUT bits & 1 ? CblasRowMajor : CblasColMajor,
#define FLAG(bit, letters, set, clear) (bits >> bit & 1 ? Cblas##set : Cblas##clear)
#define BY(x) x
#else
// Old programs leave the parameters undeclared.
#pragma clang diagnostic ignored "-Wdeprecated-non-prototype"
real NAME(dot)(), NAME(nrm2)();
int NAME(axpy)(), NAME(scal)(), NAME(copy)(), NAME(gemv)(), NAME(ger)(), NAME(symv)(), NAME(gemm)(), NAME(syrk)();
void NAME(trsm)(), NAME(potrf)(), NAME(potrs)(), NAME(getrf)(), NAME(getrs)(), NAME(gesv)();
#define LAST GESV
#define LAYOUT
#define FLAG(bit, letters, set, clear) &letters[!(bits >> bit & 1)]
#define BY(x) &x
#endif
#define TRANS(bit) FLAG(bit, "tN", Trans, NoTrans)
#define UPLO FLAG(2, "Ul", Upper, Lower)

static void call(enum routine routine, int bits, real *p) {
  real *a = p + A, *b = p + B, *c = p + C, alpha = p[ALPHA], beta = bits & 64 ? 0 : p[BETA];
  int m = bits & 32 ? 4 : 2, n = 3, k = bits & 64 ? 1 : 4, ld = LEADING;
  int ix = (int[]){1, 2, -3, routine == DOT || routine == AXPY || routine == COPY ? 0 : -1}[bits >> 3 & 3], iy = bits & 32 ? -2 : 1;
  int up = abs(ix), pivots[4] = {3, 3, 3}, info = 0;
  switch (routine) {
  case DOT: p[BETA] = NAME(dot)(BY(n), a, BY(ix), bits & 1 ? a : b, BY(iy)); break;
  case NRM2: p[BETA] = NAME(nrm2)(BY(n), a, BY(up)); break;
  case AXPY: NAME(axpy)(BY(n), BY(alpha), a, BY(ix), b, BY(iy)); break;
  case SCAL: NAME(scal)(BY(n), BY(alpha), a, BY(up)); break;
  case COPY: NAME(copy)(BY(n), a, BY(ix), b, BY(iy)); break;
  case GEMV: NAME(gemv)(LAYOUT TRANS(1), BY(m), BY(n), BY(alpha), a, BY(ld), b, BY(ix), BY(beta), c, BY(iy)); break;
  case GER: NAME(ger)(LAYOUT BY(m), BY(n), BY(alpha), a, BY(ix), b, BY(iy), c, BY(ld)); break;
  case SYMV: NAME(symv)(LAYOUT UPLO, BY(n), BY(alpha), a, BY(ld), b, BY(ix), BY(beta), c, BY(iy)); break;
  case GEMM:
    NAME(gemm)(LAYOUT TRANS(1), TRANS(2), BY(m), BY(n), BY(k), BY(alpha), a, BY(ld), bits & 8 ? a : b, BY(ld), BY(beta), c, BY(ld));
    break;
  case SYRK: NAME(syrk)(LAYOUT UPLO, TRANS(1), BY(n), BY(k), BY(alpha), a, BY(ld), BY(beta), c, BY(ld)); break;
  case TRSM:
    NAME(trsm)(LAYOUT FLAG(3, "LR", Left, Right), UPLO, TRANS(1), FLAG(4, "UN", Unit, NonUnit), BY(m), BY(n), BY(alpha), a,
               BY(ld), b, BY(ld));
    break;
#ifndef CBLAS
  case POTRF: NAME(potrf)(UPLO, &m, a, &ld, &info, (size_t)1); break;
  case POTRS: NAME(potrs)(UPLO, &m, &k, a, &ld, b, &ld, &info, (size_t)1); break;
  case GETRF: NAME(getrf)(&m, &n, a + 1, &ld, pivots, &info); break;
  case GETRS: NAME(getrs)(TRANS(1), &n, &k, a, &ld, pivots, b, &ld, &info); break;
  case GESV:
    NAME(gesv)(&m, &k, a + LEADING - 1, &ld, pivots, b, &ld, &info);
    if (bits & 1) memset(a, 0, B * sizeof *a);
    break;
#endif
  default: break;
  }
  if (info) abort();
}

static double f(enum routine routine, int bits, const real *x) {
  real p[SIZE];
  double sum = 0;
  memcpy(p, x, sizeof p);
  call(routine, bits, p);
  for (int i = 0; i < SIZE; i++) sum += sin(p[i] / 2.0 + i);
  return sum;
}

static real direction[SIZE];

static double by_forward(enum routine routine, int bits, const real *x) {
  return __ad_forward(f, routine, bits, AD_WRT(x, direction));
}

static double by_reverse(enum routine routine, int bits, const real *x) {
  real dx[SIZE] = {0};
  double slope = 0;
  __ad_reverse(f, routine, bits, AD_WRT(x, dx));
  for (int i = 0; i < SIZE; i++) slope += dx[i] * direction[i];
  return slope;
}

static double by_differences(double g(enum routine, int, const real *), enum routine routine, int bits, const real *x) {
  const double h = sizeof(real) == 4 ? 8e-3 : 1e-3, steps[] = {h, -h, 2 * h, -2 * h}, weights[] = {8, -8, -1, 1};
  double sum = 0;
  for (int k = 0; k < 4; k++) {
    real moved[SIZE];
    for (int i = 0; i < SIZE; i++) moved[i] = x[i] + steps[k] * direction[i];
    sum += weights[k] * g(routine, bits, moved);
  }
  return sum / (12 * h);
}

int main(void) {
  real x[SIZE];
  for (int i = 0; i < SIZE; i++) x[i] = 0.6 * sin(i * i + 2) + 3 * (i < B && i % (LEADING + 1) == 0), direction[i] = cos(7 * i) / 3;
  for (enum routine routine = DOT; routine <= LAST; routine++)
    for (int bits = 0; bits < 128; bits++) {
      char where[40];
      snprintf(where, sizeof where, "routine %d, variant %d", routine, bits);
      double slope = by_differences(f, routine, bits, x);
      real unused[SIZE] = {0};
      expect(where, "value", __ad_reverse(f, routine, bits, AD_WRT(x, unused)), f(routine, bits, x), TOLERANCE_OF_DIFFERENCES);
      expect(where, "forward", by_forward(routine, bits, x), slope, TOLERANCE_OF_DIFFERENCES);
      expect(where, "reverse", by_reverse(routine, bits, x), slope, TOLERANCE_OF_DIFFERENCES);
#ifdef NESTED
      double curvature = by_differences(by_reverse, routine, bits, x), twice = 0;
      real dx[SIZE] = {0};
      __ad_reverse(by_forward, routine, bits, AD_WRT(x, dx));
      for (int i = 0; i < SIZE; i++) twice += dx[i] * direction[i];
      expect(where, "reverse over forward", twice, curvature, 1e-7);
      expect(where, "forward over reverse", __ad_forward(by_reverse, routine, bits, AD_WRT(x, direction)), curvature, 1e-7);
#endif
    }
  return failures != 0;
}
