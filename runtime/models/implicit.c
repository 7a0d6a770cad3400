/* A Newton step at the solution of an equation; `front/implicit.rs` says why that gives its derivatives.
 *
 * The step's matrix is constant, so its solve is linear: the rules solve again, with the matrix or its transpose. */
#include "../stops.h"
#include "../../c-headers/ad.h"

#include <float.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIXED_POINT = 1, TRANSPOSED = 2, SINGLE = 4 };
enum { LARGEST_DENSE = 64, SHORTEST_RESTART = 40, MOST_RESTARTS = 200, BASIS_REALS = 1 << 25 };

/* A request for the residual r(x), along x. */
typedef void product(const char *arguments, const void *x, void *r, void *dx, void *dr);

struct matrix {
  long n;
  const void *x;
  const char *arguments;
  product *forward, *reverse;
  int kind;
  const char *singular, *unsolved; /* the errors */
  double *scratch; /* 3 n */
};

#define EACH(i, n) for (long i = 0; i < (n); i++)

static void give_up(const struct matrix *a) { __adcc_stop_later(a->singular); }

static double *zeros(const struct matrix *a, long count) {
  double *block = calloc(count, sizeof *block);
  if (!block) __adcc_stop_now(a->singular);
  return block;
}

static double get(const struct matrix *a, const void *from, long i) {
  return a->kind & SINGLE ? ((const float *)from)[i] : ((const double *)from)[i];
}

static void put(const struct matrix *a, void *to, long i, double value) {
  if (a->kind & SINGLE) ((float *)to)[i] = value;
  else ((double *)to)[i] = value;
}

static void multiply(const struct matrix *a, const double *v, double *w) {
  double *r = a->scratch, *in = r + a->n, *out = in + a->n;
  EACH(i, a->n) put(a, in, i, v[i]), put(a, r, i, 0), put(a, out, i, 0);
  if (a->kind & TRANSPOSED) a->reverse(a->arguments, a->x, r, out, in);
  else a->forward(a->arguments, a->x, r, in, out);
  EACH(i, a->n) w[i] = get(a, out, i) - (a->kind & FIXED_POINT ? v[i] : 0);
}

static double dot(long n, const double *u, const double *v) {
#pragma clang fp reassociate(on)
  double sum = 0;
  EACH(i, n) sum += u[i] * v[i];
  return sum;
}

static double largest(long n, const double *v) {
  double most = 0;
  EACH(i, n) most = __builtin_fabs(v[i]) > most || v[i] != v[i] ? __builtin_fabs(v[i]) : most;
  return most;
}

/* Elimination with scaled partial pivoting, which does not mind the units of the equations. */
static void eliminate(const struct matrix *a, const double *u, double *v) {
  long n = a->n;
  double *all = zeros(a, n * (n + 2)), *column = all + n * (n + 1), *rows[LARGEST_DENSE];
  EACH(i, n) rows[i] = all + i * (n + 1), rows[i][n] = u[i];
  EACH(j, n) {
    v[j] = 1, multiply(a, v, column), v[j] = 0;
    EACH(i, n) rows[i][j] = column[i];
  }
  EACH(i, n) {
    double scale = largest(n, rows[i]);
    EACH(j, n + 1) rows[i][j] /= scale;
  }
  EACH(k, n) {
    for (long i = k + 1; i < n; i++) {
      double *row = rows[i];
      if (__builtin_fabs(row[k]) > __builtin_fabs(rows[k][k])) rows[i] = rows[k], rows[k] = row;
    }
    if (!(__builtin_fabs(rows[k][k]) > 0)) give_up(a);
    for (long i = k + 1; i < n; i++) {
      double factor = rows[i][k] / rows[k][k];
      for (long j = k + 1; j <= n; j++) rows[i][j] -= factor * rows[k][j];
    }
  }
  for (long k = n - 1; k >= 0; k--) v[k] = (rows[k][n] - dot(n - k - 1, rows[k] + k + 1, v + k + 1)) / rows[k][k];
  free(all);
}

/* One cycle of GMRES: adds to v the best correction from at most m products. `rest` has the length `norm`. */
static void improve(const struct matrix *a, long m, const double *rest, double norm, double goal, double *v) {
  struct step { double *basis, *column, cosine, sine, right; } *s = (struct step *)zeros(a, 5 * (m + 1));
  long n = a->n, k = 0;
  s[0].basis = zeros(a, n), s[0].right = norm;
  EACH(i, n) s[0].basis[i] = rest[i] / norm;
  for (; k < m && __builtin_fabs(s[k].right) > goal; k++) {
    double *w = s[k + 1].basis = zeros(a, n), *h = s[k].column = zeros(a, k + 1);
    multiply(a, s[k].basis, w);
    EACH(j, k + 1) {
      double along = h[j] = dot(n, w, s[j].basis);
      EACH(i, n) w[i] -= along * s[j].basis[i];
    }
    double length = __builtin_sqrt(dot(n, w, w));
    EACH(i, length > 0 ? n : 0) w[i] /= length;
    EACH(j, k) {
      double upper = s[j].cosine * h[j] + s[j].sine * h[j + 1];
      h[j + 1] = s[j].cosine * h[j + 1] - s[j].sine * h[j], h[j] = upper;
    }
    double diagonal = __builtin_sqrt(h[k] * h[k] + length * length);
    if (!(diagonal > 0)) give_up(a);
    s[k].cosine = h[k] / diagonal, s[k].sine = length / diagonal, h[k] = diagonal;
    s[k + 1].right = -s[k].sine * s[k].right, s[k].right *= s[k].cosine;
  }
  for (long j = k - 1; j >= 0; j--) {
    double weight = s[j].right / s[j].column[j];
    EACH(i, j) s[i].right -= weight * s[j].column[i];
    EACH(i, n) v[i] += weight * s[j].basis[i];
  }
  EACH(j, k + 1) free(s[j].basis), free(s[j].column);
  free(s);
}

/* Restarts until rounding stops the progress. By then half of the digits must be right. */
static void iterate(const struct matrix *a, const double *u, double *v) {
  long n = a->n, affordable = BASIS_REALS / n > SHORTEST_RESTART ? BASIS_REALS / n : SHORTEST_RESTART;
  double epsilon = a->kind & SINGLE ? FLT_EPSILON : DBL_EPSILON, first = __builtin_sqrt(dot(n, u, u)), norm = first;
  double *rest = zeros(a, n), last = __builtin_inf(), acceptable = __builtin_sqrt(epsilon) * first;
  EACH(i, n) rest[i] = u[i];
  for (int cycle = 0; cycle < MOST_RESTARTS && norm > 64 * epsilon * first; cycle++) {
    if (norm > (norm > acceptable ? 0.95 : 0.1) * last) break;
    double goal = acceptable / first * norm > 16 * epsilon * first ? acceptable / first * norm : 16 * epsilon * first;
    improve(a, n < affordable ? n : affordable, rest, norm, goal, v);
    multiply(a, v, rest);
    EACH(i, n) rest[i] = u[i] - rest[i];
    last = norm, norm = __builtin_sqrt(dot(n, rest, rest));
  }
  if (!(norm <= acceptable)) give_up(a);
  free(rest);
}

/* Scales `u`, and writes to `v`, which starts as zeros. */
static void solve_scaled(const struct matrix *a, double *u, double *v) {
  double scale = largest(a->n, u);
  if (scale > 0 && scale <= DBL_MAX) {
    EACH(i, a->n) u[i] /= scale;
    (a->n <= LARGEST_DENSE ? eliminate : iterate)(a, u, v);
  }
  EACH(i, a->n) v[i] *= scale;
}

/* As large as `size`, with signs and factors that no stencil cancels. */
static double scattered(long i, double size) {
  unsigned bits = (unsigned)(i + 1) * 2654435761u;
  bits = (bits ^ bits >> 15) * 2246822519u;
  return __builtin_fabs(size) * (0.5 + (bits >> 12 & 1023) / 2048.0) * (bits >> 31 ? -1 : 1);
}

/* Whether the matrix is much the same after a step. */
static bool is_flat(struct matrix a, const double *step, double tolerance) {
  double *v = zeros(&a, 4 * a.n), *here = v + a.n, *there = here + a.n, *moved = there + a.n, size = largest(a.n, step);
  EACH(i, a.n) v[i] = scattered(i, step[i] / size), put(&a, moved, i, get(&a, a.x, i) - step[i]);
  multiply(&a, v, here), a.x = moved, multiply(&a, v, there);
  EACH(i, a.n) there[i] -= here[i];
  bool is_curved = largest(a.n, there) > tolerance * largest(a.n, here);
  free(v);
  return !is_curved;
}

/* The equation only gives the derivative of a solution. A Newton step says how far that is, in the units of x. An unknown
 * near 0 has no size of its own, so it may be off by a little of the others' or of 1, if the matrix does not mind. */
static void require_solution(struct matrix a) {
  const double tolerance = a.kind & SINGLE ? 3e-3 : 1e-4, rounding = a.kind & SINGLE ? 1e-6 : 1e-11;
  double *r = zeros(&a, 3 * a.n), *step = r + a.n, *sizes = step + a.n;
  a.kind &= ~TRANSPOSED;
  EACH(i, a.n) r[i] = scattered(i, get(&a, a.x, i));
  multiply(&a, r, sizes);
  double size = largest(a.n, r);
  bool is_rounding = true, is_close = true;
  EACH(i, a.n) r[i] = get(&a, a.scratch, i) - (a.kind & FIXED_POINT ? get(&a, a.x, i) : 0);
  EACH(i, a.n) is_rounding &= __builtin_fabs(r[i]) <= rounding * __builtin_fabs(sizes[i]) || r[i] == 0;
  if (!is_rounding) solve_scaled(&a, r, step);
  EACH(i, a.n) is_close &= __builtin_fabs(step[i]) <= tolerance * __builtin_fabs(get(&a, a.x, i));
  if (!is_close && !(largest(a.n, step) <= tolerance * (size + 0.01) && is_flat(a, step, 10 * tolerance))) __adcc_stop_later(a.unsolved);
  free(r);
}

/* A solution that nothing depends on, or that depends on nothing, need not be one. */
static void solve(struct matrix a, const void *right, void *solution) {
  double *u = zeros(&a, 5 * a.n + 1), *v = u + a.n;
  a.scratch = v + a.n;
  EACH(i, a.n) u[i] = get(&a, right, i);
  if (largest(a.n, u) != 0) require_solution(a);
  solve_scaled(&a, u, v);
  EACH(i, a.n) put(&a, solution, i, v[i]);
  free(u);
}

#define MATRIX(real)                                                                                      \
  long n, const real *x, const char *arguments, long bytes, product *forward, product *reverse, int kind, \
      const char *singular, const char *unsolved
#define SAME(kind) n, x, arguments, bytes, forward, reverse, kind, singular, unsolved

#define STEP(real, precision)                                                                                      \
  static void solved_##real(MATRIX(real), const real *u, real *v);                                                 \
  static void solve_##real(MATRIX(real), const real *u, real *v) {                                                 \
    (void)bytes;                                                                                                   \
    solve((struct matrix){n, x, arguments, forward, reverse, kind | precision, singular, unsolved, NULL}, u, v);   \
  }                                                                                                                \
  static void forward_##real(MATRIX(real), const real *u, const real *du, real *v, real *dv) {                     \
    solved_##real(SAME(kind), u, v), solved_##real(SAME(kind), du, dv);                                            \
  }                                                                                                                \
  static void reverse_##real(MATRIX(real), const real *u, real *du, const real *v, const real *dv) {               \
    real *term = malloc(n * sizeof *term);                                                                         \
    (void)u, (void)v, solved_##real(SAME(kind ^ TRANSPOSED), dv, term);                                            \
    EACH(i, n) du[i] += term[i];                                                                                   \
    free(term);                                                                                                    \
  }                                                                                                                \
  static void solved_##real(MATRIX(real), const real *u, real *v) {                                                \
    ad_apply(solve_##real, forward_##real, reverse_##real, n, AD_CONST(x, n), AD_CONST(arguments, bytes), bytes,   \
             forward, reverse, kind, singular, unsolved, AD_IN(u, n), AD_OUT(v, n));                               \
  }                                                                                                                \
  /* Taking the residual's own value from it leaves its derivatives, and a step of exactly 0. */                   \
  void __adcc_implicit_step_##real(real *x, real *r, long size, const char *arguments, long bytes,                 \
                                   product *forward, product *reverse, int kind, const char *singular,             \
                                   const char *unsolved) {                                                         \
    long n = size / sizeof *x;                                                                                     \
    EACH(i, n) r[i] -= kind & FIXED_POINT ? x[i] : 0, r[i] -= ad_stop(r[i]);                                       \
    solved_##real(SAME(kind), r, r);                                                                               \
    EACH(i, n) x[i] -= r[i];                                                                                       \
  }
STEP(float, SINGLE)
STEP(double, 0)
