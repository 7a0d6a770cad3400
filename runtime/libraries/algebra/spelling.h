/* One precision and one spelling of the library, behind functions that take columns and plain numbers. A rule calls the
 * library in the spelling that the program does, since it may have only that one. */
#pragma once
#include "../../../c-headers/adcc/rules.h"
#include "../library.h"

#include <float.h>

#define JOIN(before, letter, name, after) before##letter##name##after
#define WITH(before, letter, name, after) JOIN(before, letter, name, after)

#if SINGLE
typedef float real;
#define REAL_LETTER s
#define EPSILON FLT_EPSILON
#define MATH(name) __builtin_##name##f
#else
typedef double real;
#define REAL_LETTER d
#define EPSILON DBL_EPSILON
#define MATH(name) __builtin_##name
#endif

#if COMPLEX
typedef __typeof__(__builtin_complex((real)0, (real)0)) number;
#define CONJUGATE(x) (~(x))
#else
typedef real number;
#define CONJUGATE(x) (x)
#endif
#define CONJUGATED(p) (&(number){CONJUGATE(*(p))})

/* Types of parameters, the value of one, and arguments. FLAG(c, ...) is Fortran's letter or CBLAS's number.
 * Integers go out with 64 bits, of which a library with narrower ones reads the lower half. */
#if CBLAS
#define NAME(name) WITH(cblas_, LETTER, name, )
typedef long Int;
typedef int Flag;
#define LAYOUT int layout,
#define IS_BY_ROWS (layout == 101)
#define VALUE(x) ((int)(x))
#define IS(flag, letter, number) (flag == number)
#define COLUMNS 102,
#define INT(x) (x)
#define FLAG(is_first, letters, first, second) (is_first ? first : second)
#define LENGTHS(...)
#else
#define NAME(name) WITH(, LETTER, name, _)
typedef const int *Int;
typedef const char *Flag;
#define LAYOUT
#define IS_BY_ROWS false
#define VALUE(x) (*(x))
#define IS(flag, letter, number) ((*flag | ' ') == letter)
#define COLUMNS
#define INT(x) ((const int *)&(long){x})
#define FLAG(is_first, letters, first, second) (letters + !(is_first))
#define LENGTHS(...) , __VA_ARGS__
#endif

#if CBLAS && !COMPLEX
typedef number Number;
#define NUMBER(p) (*(p))
#define NUMBER_OF(x) (x)
#else
typedef const number *Number;
#define NUMBER(p) (p)
#define NUMBER_OF(x) (*(x))
#endif

#define ROUTINE(name) MODEL_OF(NAME(name))

/* In a rule, a complex matrix that is turned is conjugated too. */
#define IS_TURNED(flag) (IS(flag, 't', 112) || IS(flag, 'c', 113))
#define IS_CONJUGATED(flag) (IS(flag, 'c', 113) || IS(flag, 'r', 114))
#define NEEDS_CONJUGATING(flag) (COMPLEX && IS_TURNED(flag) != IS_CONJUGATED(flag))
#define IS_UPPER(flag) (IS(flag, 'u', 121) != IS_BY_ROWS)
#define IS_LEFT(flag) (IS(flag, 'l', 141) != IS_BY_ROWS)
#define IS_UNIT(flag) IS(flag, 'u', 132)
#define TURNED(turned) FLAG(turned, "CN", 113, 111)
#define UPPER(upper) FLAG(upper, "UL", 121, 122)

#pragma clang diagnostic ignored "-Wstring-plus-int"
#pragma clang diagnostic ignored "-Wunused-parameter"
#pragma clang diagnostic ignored "-Wunused-function"
#pragma clang diagnostic ignored "-Wdeprecated-non-prototype"

/* A rule's parameters for an array and its shadow. */
#define IN(x) const number *x, number *d##x
#define INOUT(x) number *x, number *d##x

static const number zero = 0, one = 1, minus_one = -1;

#if !CBLAS
NOTHROW int WITH(i, REAL_LETTER, amax, _)(Int, const real *, Int);

/* How many `int`s one of the library's integers takes. The count that it is given is 1 in 32 bits, and negative in 64. */
MARKER int __adcc_library_words(void) {
  static int known;
  int words = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (!words) words = WITH(i, REAL_LETTER, amax, _)(INT(1 - (1L << 32)), &(real){1}, INT(1)) ? 1 : 2;
  return __atomic_store_n(&known, words, __ATOMIC_RELAXED), words;
}
#define WORDS __adcc_library_words()
#endif

/* The length of a vector, which alone might not fit. */
HELPER int length(Int n) {
#if CBLAS
  bool fits = n == (int)n;
#else
  bool fits = n[WORDS - 1] == (WORDS == 1 ? *n : -(*n < 0));
#endif
  if (!fits) __adcc_stop_if_active(NULL, "within a derivative, a vector of BLAS must have fewer than 2^31 elements");
  return VALUE(n);
}

/* An array as the library takes it: its start, and its increment or leading dimension. */
#define READ const number *, Int
#define WRITTEN number *, Int
#define TRIANGULAR LAYOUT Flag, Flag, Flag, Flag, Int, Int, Number, READ, WRITTEN LENGTHS(size_t, size_t, size_t, size_t)
NOTHROW void NAME(axpy)(Int, Number, READ, WRITTEN), NAME(scal)(Int, Number, WRITTEN), NAME(copy)(Int, READ, WRITTEN),
    NAME(gemm)(LAYOUT Flag, Flag, Int, Int, Int, Number, READ, READ, Number, WRITTEN LENGTHS(size_t, size_t)),
    NAME(trsm)(TRIANGULAR), NAME(trmm)(TRIANGULAR);

static void scal(int n, const number *alpha, number *x, int ix) { NAME(scal)(INT(n), NUMBER(alpha), x, INT(ix)); }
static void copy(int n, const number *x, int ix, number *y, int iy) { NAME(copy)(INT(n), x, INT(ix), y, INT(iy)); }

static void axpy(int n, const number *alpha, const number *x, int ix, number *y, int iy) {
  NAME(axpy)(INT(n), NUMBER(alpha), x, INT(ix), y, INT(iy));
}

/* With an alpha of 0 the matrices must not be read, but OpenBLAS multiplies small ones anyway on AVX-512. */
static bool shortcut_for_no_product(const number *alpha) { return *alpha == 0; }

static void gemm(bool a_turned, bool b_turned, int m, int n, int k, const number *alpha, const number *a, int la,
                 const number *b, int lb, const number *beta, number *c, int lc) {
  if (shortcut_for_no_product(alpha)) k = 0;
  NAME(gemm)(COLUMNS TURNED(a_turned), TURNED(b_turned), INT(m), INT(n), INT(k), NUMBER(alpha), a, INT(la), b, INT(lb),
             NUMBER(beta), c, INT(lc) LENGTHS(1, 1));
}

/* How a triangular matrix is applied. */
enum { ON_LEFT = 1, IS_ABOVE = 2, TRANSPOSED = 4, UNIT_DIAGONAL = 8 };

#define TRIANGULAR_OF(how, m, n, a, la, b, lb)                                                             \
  COLUMNS FLAG(how & ON_LEFT, "LR", 141, 142), UPPER(how & IS_ABOVE), TURNED(how & TRANSPOSED),            \
      FLAG(how & UNIT_DIAGONAL, "UN", 132, 131), INT(m), INT(n), NUMBER(&one), a, INT(la), b, INT(lb) LENGTHS(1, 1, 1, 1)

static void trsm(int how, int m, int n, const number *a, int la, number *b, int lb) {
  NAME(trsm)(TRIANGULAR_OF(how, m, n, a, la, b, lb));
}

static void trmm(int how, int m, int n, const number *a, int la, number *b, int lb) {
  NAME(trmm)(TRIANGULAR_OF(how, m, n, a, la, b, lb));
}

/* A vector from its first element, which is the last in memory if the increment is negative. */
struct vector { number *start; long step; };
HELPER struct vector vector(int n, const number *x, int ix) {
  return (struct vector){(number *)x + (ix < 0 && n > 0 ? (1L - n) * ix : 0), ix};
}
#define AT(x, i) (x).start[(i) * (x).step]

#if COMPLEX
/* Libraries disagree on how to return a complex number. This conjugates x. */
HELPER number dot(int n, const number *x, int ix, const number *y, int iy) {
  number sum = 0;
  for (long i = 0; i < n; i++) sum += ~AT(vector(n, x, ix), i) * AT(vector(n, y, iy), i);
  return sum;
}
#else
NOTHROW real NAME(dot)(Int, READ, READ), NAME(nrm2)(Int, READ);
NOTHROW void NAME(gemv)(LAYOUT Flag, Int, Int, Number, READ, READ, Number, WRITTEN LENGTHS(size_t)),
    NAME(ger)(LAYOUT Int, Int, Number, READ, READ, WRITTEN),
    NAME(symv)(LAYOUT Flag, Int, Number, READ, READ, Number, WRITTEN LENGTHS(size_t)),
    NAME(syrk)(LAYOUT Flag, Flag, Int, Int, Number, READ, Number, WRITTEN LENGTHS(size_t, size_t));

static real dot(int n, const real *x, int ix, const real *y, int iy) { return NAME(dot)(INT(n), x, INT(ix), y, INT(iy)); }
static real nrm2(int n, const real *x, int ix) { return NAME(nrm2)(INT(n), x, INT(ix)); }

static void gemv(bool turned, int m, int n, const real *alpha, const real *a, int la, const real *x, int ix,
                 const real *beta, real *y, int iy) {
  NAME(gemv)(COLUMNS TURNED(turned), INT(m), INT(n), NUMBER(alpha), a, INT(la), x, INT(ix), NUMBER(beta), y,
             INT(iy) LENGTHS(1));
}

static void ger(int m, int n, const real *alpha, const real *x, int ix, const real *y, int iy, real *a, int la) {
  NAME(ger)(COLUMNS INT(m), INT(n), NUMBER(alpha), x, INT(ix), y, INT(iy), a, INT(la));
}

static void symv(bool upper, int n, const real *alpha, const real *a, int la, const real *x, int ix, const real *beta,
                 real *y, int iy) {
  NAME(symv)(COLUMNS UPPER(upper), INT(n), NUMBER(alpha), a, INT(la), x, INT(ix), NUMBER(beta), y, INT(iy) LENGTHS(1));
}

static void syrk(bool upper, bool turned, int n, int k, const real *alpha, const real *a, int la, const real *beta,
                 real *c, int lc) {
  NAME(syrk)(COLUMNS UPPER(upper), TURNED(turned), INT(n), INT(k), NUMBER(alpha), a, INT(la), NUMBER(beta), c,
             INT(lc) LENGTHS(1, 1));
}
#endif
