// Tries each routine of `routines.h` in all its variants, on operands that all vary. Values must be the library's, and
// derivatives agree with differences. `spellings.sh` sets LETTER_OF_TYPE, SINGLE, COMPLEX, one of FORTRAN, CBLAS and LAPACKE,
// and perhaps WIDE, SUFFIX and NESTED. An argument runs one routine.
#include "../case.h"
#include "routines.h"

#if SINGLE
typedef float real;
#define TOLERANCE_OF_DIFFERENCES 1e-2
#else
typedef double real;
#define TOLERANCE_OF_DIFFERENCES 1e-7
#endif
#if COMPLEX
typedef __typeof__(__builtin_complex((real)0, (real)0)) number;
#else
typedef real number;
#endif
#if WIDE
typedef long integer;
#else
typedef int integer;
#endif

#ifndef SUFFIX
#define SUFFIX
#endif
#define JOIN(a, b, c, d, e) a##b##c##d##e
#define NAMED(...) JOIN(__VA_ARGS__)
#define UNBRACKETED(...) __VA_ARGS__
#define BIT(index) (variant >> index & 1)

#if FORTRAN
#define NAME(routine) NAMED(, LETTER_OF_TYPE, routine, _, SUFFIX)
#define LAYOUT
#define I(x) &(integer){x}
#define R(x) &(real){x}
#define LETTER(x) &(char){x}
#define NORM_WORK , work
#define UNCONVERGED
#else
#if CBLAS
#define NAME(routine) NAMED(cblas_, LETTER_OF_TYPE, routine, , SUFFIX)
#else
#define NAME(routine) NAMED(LAPACKE_, LETTER_OF_TYPE, routine, , SUFFIX)
#endif
#define LAYOUT 101 + BIT(0),
#define I(x) (integer)(x)
#define R(x) (real)(x)
#define LETTER(x) (char)(x)
#define NORM_WORK
#define UNCONVERGED , work
#endif

#if CBLAS
#define FLAG(index, letters, ...) ((int[]){__VA_ARGS__}[index])
#else
#define FLAG(index, letters, ...) LETTER(letters[index])
#endif
#define TRANS FLAG(BIT(1) + (BIT(1) & BIT(6)), "NtC", 111, 112, 113)
#define OTHER_TRANS FLAG(BIT(3) + BIT(4), "nTc", 111, 112, 113)
#define UPLO FLAG(BIT(2), "Ul", 121, 122)
#define SIDE FLAG(BIT(3), "LR", 141, 142)
#define DIAG FLAG(BIT(4), "NU", 131, 132)
#define JOB LETTER(BIT(1) ? 'V' : 'N')
#define LD I(LEADING)
#if FORTRAN || COMPLEX
#define ALPHA &alpha
#define BETA &beta
#else
#define ALPHA alpha
#define BETA beta
#endif

#define NOTHING(...)
#if COMPLEX
#define EACH_OF_BLAS(X, VALUE) BLAS_OF_ANY_TYPE(X) DOTS(X, VALUE)
#define EACH_OF_LAPACK(X, VALUE, LAPACK) LAPACK_OF_ANY_TYPE(LAPACK) COMPLEX_LAPACK(LAPACK)
#else
#define EACH_OF_BLAS(X, VALUE) BLAS_OF_ANY_TYPE(X) REAL_BLAS(X, VALUE)
#define EACH_OF_LAPACK(X, VALUE, LAPACK) LAPACK_OF_ANY_TYPE(LAPACK) REAL_LAPACK(LAPACK) AUXILIARY_LAPACK(X, VALUE)
#endif
#if CBLAS
#define DOTS(X, VALUE) X(dotc_sub, I(n), a, I(ix), b, I(iy), c) X(dotu_sub, I(n), a, I(ix), b, I(iy), c)
#define EACH_ROUTINE(X, VALUE, LAPACK) EACH_OF_BLAS(X, VALUE)
#elif LAPACKE
#define EACH_ROUTINE(X, VALUE, LAPACK) EACH_OF_LAPACK(X, VALUE, LAPACK)
#else
#define DOTS(X, VALUE) VALUE(dotc, I(n), a, I(ix), b, I(iy)) VALUE(dotu, I(n), a, I(ix), b, I(iy))
#define EACH_ROUTINE(X, VALUE, LAPACK) EACH_OF_BLAS(X, VALUE) EACH_OF_LAPACK(X, VALUE, LAPACK)
#endif

enum { LEADING = 5, SPARE = 90, SCALARS = 95, NUMBERS = 98, SIZE = NUMBERS * (1 + COMPLEX), ROOM = 300 };

static number *raised(number *x) {
  for (int i = 0; i < 25; i++) x[i] += 2;
  return x;
}

static number *wavy(number *x) {
  for (int i = 0; i < 25; i++) x[i] += i % 7 % 3 - 0.9 + 3 * (i % 4 == 1);
  return x;
}

// Moves the weight off the diagonal, so that pivots of order 2 are taken.
static number *indefinite(number *x, int is_far) {
  for (int i = 0; i < 5; i++) x[6 * i] -= i == 2 && is_far ? 0 : 3;
  x[1] += 3, x[5] += 3, x[3] += 5 * is_far, x[15] += 5 * is_far, x[13] += 2, x[17] += 2, x[19] -= 4, x[23] -= 4;
  return x;
}

// Each routine is declared with the types of its arguments, as a program of its own would.
#define TYPES(...) TYPES_OF(__VA_ARGS__, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1)(__VA_ARGS__)
#define TYPES_OF(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, count, ...) T##count
#define T1(x) __typeof__((void)0, x)
#define T2(x, ...) T1(x), T1(__VA_ARGS__)
#define T3(x, ...) T1(x), T2(__VA_ARGS__)
#define T4(x, ...) T1(x), T3(__VA_ARGS__)
#define T5(x, ...) T1(x), T4(__VA_ARGS__)
#define T6(x, ...) T1(x), T5(__VA_ARGS__)
#define T7(x, ...) T1(x), T6(__VA_ARGS__)
#define T8(x, ...) T1(x), T7(__VA_ARGS__)
#define T9(x, ...) T1(x), T8(__VA_ARGS__)
#define T10(x, ...) T1(x), T9(__VA_ARGS__)
#define T11(x, ...) T1(x), T10(__VA_ARGS__)
#define T12(x, ...) T1(x), T11(__VA_ARGS__)
#define T13(x, ...) T1(x), T12(__VA_ARGS__)
#define T14(x, ...) T1(x), T13(__VA_ARGS__)
#define T15(x, ...) T1(x), T14(__VA_ARGS__)
#define T16(x, ...) T1(x), T15(__VA_ARGS__)
#define T17(x, ...) T1(x), T16(__VA_ARGS__)
#if FORTRAN
#pragma clang diagnostic ignored "-Wdeprecated-non-prototype"
#define CALL(type, routine, ...) ({ type NAME(routine)(); NAME(routine)(__VA_ARGS__, 1L, 1L, 1L, 1L); })
#else
#define CALL(type, routine, ...) ({ type NAME(routine)(TYPES(__VA_ARGS__)); NAME(routine)(__VA_ARGS__); })
#endif

#define INDEX(routine, ...) ROUTINE_##routine,
#define TEXT(routine, ...) #routine,
enum routine { EACH_ROUTINE(INDEX, INDEX, INDEX) END };
static const char *const names[] = {EACH_ROUTINE(TEXT, TEXT, TEXT)};

#define DEFINE(routine, ...)                                                                                         \
  NOINLINE static void call_##routine(int variant, number *p, number *work, integer *pivots) {                       \
    __attribute__((unused)) number *a = p, *b = p + 30, *c = p + 60, alpha = p[SCALARS], beta = BIT(6) ? 0 : p[SCALARS + 1]; \
    __attribute__((unused)) int m = BIT(5) ? 4 : 2, n = 3, k = BIT(6) ? 1 : 4, iy = BIT(5) ? -2 : 1;                 \
    __attribute__((unused)) int ix = (int[]){1, 2, -3, -1}[variant >> 3 & 3], ix0 = ix == -1 ? 0 : ix, up = abs(ix); \
    __attribute__((unused)) integer info = 0, *integers = pivots + 5;                                                \
    __VA_ARGS__;                                                                                                     \
    if (info) fprintf(stderr, #routine ", variant %d: info is %d\n", variant, (int)info), failures++;                                                                                            \
  }
#define DEFINE_PLAIN(routine, ...) DEFINE(routine, CALL(void, routine, __VA_ARGS__))
#define DEFINE_VALUE(routine, ...) DEFINE(routine, p[SCALARS + 2] = CALL(number, routine, __VA_ARGS__))
#if FORTRAN
#define DEFINE_LAPACK(routine, common, more) DEFINE(routine, CALL(void, routine, UNBRACKETED common UNBRACKETED more, &info))
#else
#define DEFINE_LAPACK(routine, common, more) DEFINE(routine, info = CALL(integer, routine, LAYOUT UNBRACKETED common))
#endif
EACH_ROUTINE(DEFINE_PLAIN, DEFINE_VALUE, DEFINE_LAPACK)

// What the library leaves in an argument that it calls destroyed is no result.
static int is_destroyed(enum routine routine, int variant, int at) {
  const char *name = names[routine];
  int in_b = at >= 30 && at < 60, is_eigen = strstr(name, "ev") || strstr(name, "gv");
  if (!strcmp(name, "gesvd")) return in_b && ((variant >> 1 & 3) != 3 || !BIT(5));
  if (!strcmp(name, "gesdd")) return in_b && (variant >> 1 & 3) != 3;
  if (!strcmp(name, "syevr")) return in_b || (at < 30 && (variant >> 3 & 3) % 3 && at > 0);
  return in_b && is_eigen && !BIT(1);
}

static int counts[SIZE];

// With `is_even`, the signs of vectors do not matter, which may differ between two nearby points.
static double f(enum routine routine, int variant, int is_even, const real *x) {
  number p[NUMBERS], work[2 * ROOM];
  integer pivots[ROOM + 5] = {3, 3, 3};
  double sum = 0;
  memcpy(p, x, sizeof p);
#define DISPATCH(name, ...) case ROUTINE_##name: call_##name(variant, p, work, pivots); break;
  switch (routine) {
    EACH_ROUTINE(DISPATCH, DISPATCH, DISPATCH)
  case END: break;
  }
  for (int i = 0; i < SIZE; i++) {
    double y = ((real *)p)[i];
    if (counts[i]) sum += is_even ? cos(y) * (1 + i % 3) : sin(y / 2 + i);
  }
  return sum;
}

static real direction[SIZE];
typedef double function(enum routine, int, int, const real *);

static double along_direction(const real *gradient) {
  double slope = 0;
  for (int i = 0; i < SIZE; i++) slope += gradient[i] * direction[i];
  return slope;
}

static double by_forward(enum routine routine, int variant, int is_even, const real *x) {
  return __ad_forward(f, routine, variant, is_even, AD_WRT(x, direction));
}

static double value_in_reverse(enum routine routine, int variant, int is_even, const real *x, real *dx) {
  return __ad_reverse(f, routine, variant, is_even, AD_WRT(x, dx));
}

static double by_reverse(enum routine routine, int variant, int is_even, const real *x) {
  real dx[SIZE] = {0};
  return value_in_reverse(routine, variant, is_even, x, dx), along_direction(dx);
}

static double by_differences(function g, enum routine routine, int variant, int is_even, const real *x) {
  const double h = SINGLE ? 4e-3 : 2e-4, steps[] = {h, -h, 2 * h, -2 * h}, weights[] = {8, -8, -1, 1};
  double sum = 0;
  for (int k = 0; k < 4; k++) {
    real moved[SIZE];
    for (int i = 0; i < SIZE; i++) moved[i] = x[i] + steps[k] * direction[i];
    sum += weights[k] * g(routine, variant, is_even, moved);
  }
  return sum / (12 * h);
}

static void check(enum routine routine, int variant, const real *x) {
  char where[60];
  snprintf(where, sizeof where, "%s, variant %d", names[routine], variant);
  for (int i = 0; i < SIZE; i++) counts[i] = !is_destroyed(routine, variant, i / (1 + COMPLEX));
  real dx[SIZE] = {0};
  expect(where, "value", value_in_reverse(routine, variant, 0, x, dx), f(routine, variant, 0, x), SINGLE ? 1e-4 : 1e-12);
  int is_even = strstr(names[routine], "ev") || strstr(names[routine], "gv") || !strncmp(names[routine], "gesdd", 5) ||
                !strcmp(names[routine], "gesvd");
  double slope = by_differences(f, routine, variant, is_even, x);
  expect(where, "forward", by_forward(routine, variant, is_even, x), slope, TOLERANCE_OF_DIFFERENCES);
  expect(where, "reverse", by_reverse(routine, variant, is_even, x), slope, TOLERANCE_OF_DIFFERENCES);
#if NESTED
  double curvature = by_differences(by_reverse, routine, variant, is_even, x);
  memset(dx, 0, sizeof dx);
  __ad_reverse(by_forward, routine, variant, is_even, AD_WRT(x, dx));
  expect(where, "reverse over forward", along_direction(dx), curvature, 1e-6);
  expect(where, "forward over reverse", __ad_forward(by_reverse, routine, variant, is_even, AD_WRT(x, direction)), curvature, 1e-6);
#endif
}

// Two or more vectors beyond the singular values are any basis of their space. By rows, LAPACKE copies entries that a
// routine did not write.
static int has_derivative(enum routine routine, int variant) {
#if LAPACKE
  if (!BIT(0) && !strcmp(names[routine], "lacpy")) return BIT(2);
  if (!BIT(0) && !strcmp(names[routine], "syevr")) return (variant >> 3 & 3) != 2;
#endif
  return strcmp(names[routine], "gesdd") || (variant >> 1 & 3) != 1 || !BIT(5) || !BIT(3);
}

int main(int count, char **words) {
  real x[SIZE];
  for (int i = 0; i < SIZE; i++) {
    int at = i / (1 + COMPLEX);
    x[i] = 0.6 * sin(i * i + 2) + 3 * (at < 30 && at % (LEADING + 1) == 0), direction[i] = cos(7 * i) / 3;
  }
  for (enum routine routine = 0; routine < END; routine++)
    for (int variant = 0; variant < 128; variant++)
      if ((count < 2 || !strcmp(words[1], names[routine])) && has_derivative(routine, variant)) check(routine, variant, x);
  return failures != 0;
}
