/* BLAS in one precision and one spelling, chosen by SINGLE and CBLAS, behind functions that take columns and plain
 * numbers. A rule calls the library in the spelling that the program does, since it may have only that one. */
#pragma once
#include "../../c-headers/adcc/rules.h"
#include "library.h"

#if SINGLE
typedef float real;
#define WITH_LETTER(before, name, after) before##s##name##after
#else
typedef double real;
#define WITH_LETTER(before, name, after) before##d##name##after
#endif

/* Types of parameters, the value of one, and arguments. FLAG(c, ...) is Fortran's letter or CBLAS's number. */
#if CBLAS
#define NAME(name) WITH_LETTER(cblas_, name, )
typedef int Int, Flag;
typedef real Real;
#define LAYOUT int layout,
#define IS_BY_ROWS (layout == 101)
#define VALUE(x) (x)
#define IS(flag, letter, number) (flag == number)
#define COLUMNS 102,
#define INT(x) (x)
#define REAL(x) (*(x))
#define FLAG(is_first, letters, first, second) (is_first ? first : second)
#define LENGTHS(...)
#else
#define NAME(name) WITH_LETTER(, name, _)
typedef const int *Int;
typedef const char *Flag;
typedef const real *Real;
#define LAYOUT
#define IS_BY_ROWS false
#define VALUE(x) (*(x))
#define IS(flag, letter, number) ((*flag | ' ') == letter)
#define COLUMNS
#define INT(x) (&(int){x})
#define REAL(x) (x)
#define FLAG(is_first, letters, first, second) (letters + !(is_first))
#define LENGTHS(...) , __VA_ARGS__
#endif
#define ROUTINE(name) MODEL_OF(NAME(name))

#define IS_TURNED(flag) (IS(flag, 't', 112) || IS(flag, 'c', 113))
#define IS_UPPER(flag) (IS(flag, 'u', 121) != IS_BY_ROWS)
#define TURNED(turned) FLAG(turned, "TN", 112, 111)
#define UPPER(upper) FLAG(upper, "UL", 121, 122)

#pragma clang diagnostic ignored "-Wstring-plus-int"
#pragma clang diagnostic ignored "-Wunused-parameter"

/* A rule's parameters for an array and its shadow. */
#define IN(x) const real *x, real *d##x
#define INOUT(x) real *x, real *d##x

/* An array as the library takes it: its start, and its increment or leading dimension. */
#define READ const real *, Int
#define WRITTEN real *, Int
NOTHROW real NAME(dot)(Int, READ, READ), NAME(nrm2)(Int, READ);
NOTHROW void NAME(axpy)(Int, Real, READ, WRITTEN), NAME(scal)(Int, Real, WRITTEN), NAME(copy)(Int, READ, WRITTEN),
    NAME(gemv)(LAYOUT Flag, Int, Int, Real, READ, READ, Real, WRITTEN LENGTHS(size_t)),
    NAME(ger)(LAYOUT Int, Int, Real, READ, READ, WRITTEN),
    NAME(symv)(LAYOUT Flag, Int, Real, READ, READ, Real, WRITTEN LENGTHS(size_t)),
    NAME(gemm)(LAYOUT Flag, Flag, Int, Int, Int, Real, READ, READ, Real, WRITTEN LENGTHS(size_t, size_t)),
    NAME(syrk)(LAYOUT Flag, Flag, Int, Int, Real, READ, Real, WRITTEN LENGTHS(size_t, size_t)),
    NAME(trsm)(LAYOUT Flag, Flag, Flag, Flag, Int, Int, Real, READ, WRITTEN LENGTHS(size_t, size_t, size_t, size_t));

static const real zero = 0, one = 1, minus_one = -1;

static real dot(int n, const real *x, int ix, const real *y, int iy) { return NAME(dot)(INT(n), x, INT(ix), y, INT(iy)); }
static real nrm2(int n, const real *x, int ix) { return NAME(nrm2)(INT(n), x, INT(ix)); }
static void scal(int n, const real *alpha, real *x, int ix) { NAME(scal)(INT(n), REAL(alpha), x, INT(ix)); }
static void copy(int n, const real *x, int ix, real *y, int iy) { NAME(copy)(INT(n), x, INT(ix), y, INT(iy)); }

static void axpy(int n, const real *alpha, const real *x, int ix, real *y, int iy) {
  NAME(axpy)(INT(n), REAL(alpha), x, INT(ix), y, INT(iy));
}

static void gemv(bool turned, int m, int n, const real *alpha, const real *a, int la, const real *x, int ix,
                 const real *beta, real *y, int iy) {
  NAME(gemv)(COLUMNS TURNED(turned), INT(m), INT(n), REAL(alpha), a, INT(la), x, INT(ix), REAL(beta), y, INT(iy) LENGTHS(1));
}

static void ger(int m, int n, const real *alpha, const real *x, int ix, const real *y, int iy, real *a, int la) {
  NAME(ger)(COLUMNS INT(m), INT(n), REAL(alpha), x, INT(ix), y, INT(iy), a, INT(la));
}

static void symv(bool upper, int n, const real *alpha, const real *a, int la, const real *x, int ix, const real *beta,
                 real *y, int iy) {
  NAME(symv)(COLUMNS UPPER(upper), INT(n), REAL(alpha), a, INT(la), x, INT(ix), REAL(beta), y, INT(iy) LENGTHS(1));
}

static void gemm(bool a_turned, bool b_turned, int m, int n, int k, const real *alpha, const real *a, int la,
                 const real *b, int lb, const real *beta, real *c, int lc) {
  NAME(gemm)(COLUMNS TURNED(a_turned), TURNED(b_turned), INT(m), INT(n), INT(k), REAL(alpha), a, INT(la), b, INT(lb),
             REAL(beta), c, INT(lc) LENGTHS(1, 1));
}

static void syrk(bool upper, bool turned, int n, int k, const real *alpha, const real *a, int la, const real *beta,
                 real *c, int lc) {
  NAME(syrk)(COLUMNS UPPER(upper), TURNED(turned), INT(n), INT(k), REAL(alpha), a, INT(la), REAL(beta), c,
             INT(lc) LENGTHS(1, 1));
}

/* How a triangular matrix is applied. */
enum { ON_LEFT = 1, IS_ABOVE = 2, TRANSPOSED = 4, UNIT_DIAGONAL = 8 };

static void trsm(int how, int m, int n, const real *a, int la, real *b, int lb) {
  NAME(trsm)(COLUMNS FLAG(how & ON_LEFT, "LR", 141, 142), UPPER(how & IS_ABOVE), TURNED(how & TRANSPOSED),
             FLAG(how & UNIT_DIAGONAL, "UN", 132, 131), INT(m), INT(n), REAL(&one), a, INT(la), b,
             INT(lb) LENGTHS(1, 1, 1, 1));
}
