/* The singular value decomposition. With P = U' dA V, the values move by its diagonal. Its symmetric part turns U and V
 * alike, as in an eigenproblem, and the rest turns them against each other. What lies outside U or V is divided by the values. */
#pragma once
#include "eigenvalues.h"

struct singular_problem {
  bool by_division, has_vectors;
  int m, n, room;
  int of_u, of_v; /* columns: as many as the values, or all */
  struct occasion occasion;
};

/* How many values are not 0. */
HELPER int rank_of(int k, const real *s, const int *leads) { return k && s[k - 1] <= noise_in(k, s) ? leads[k - 1] : k; }

/* Gives the columns from `rank` on a basis in which nothing is special, within all that the others leave. */
static void stir_null_space(int m, int rank, int count, real *u, long seed) {
  if (m - rank < 2) return;
  real *h = new_matrix(m, 1);
  EACH(i, 0, m) h[i] = unremarkable(seed + i);
  EACH(pass, 0, 2) EACH(j, 0, rank) axpy(m, &(real){-dot(m, &ENTRY(u, m, 0, j), 1, h, 1)}, &ENTRY(u, m, 0, j), 1, h, 1);
  mirror(m, count - rank, &ENTRY(u, m, 0, rank), h);
  free(h);
}

static void factorise(const struct singular_problem *p, const real *given, real *s, real *u, real *v, int *leads, int *info) {
  int m = p->m, n = p->n, k = least(m, n);
  bool needs_vectors = p->has_vectors || p->occasion.tangents;
  Flag of_u = !needs_vectors ? "N" : p->of_u > k ? "A" : "S", of_v = !needs_vectors ? "N" : p->of_v > k ? "A" : "S";
  real *a = new_part(WHOLE, m, n, columns(given, m)), *vt = new_matrix(p->of_v, n);
  long *integers = zeroed(8L * k, sizeof(long));
  if (p->by_division || needs_vectors > p->has_vectors)
    *info = WITH_WORK(0, NAME(gesdd)(m > n ? of_u : of_v, INT(m), INT(n), a, INT(m), s, u, INT(m), vt, INT(p->of_v), WORK, integers, INFO, L1));
  else *info = WITH_WORK(p->room, NAME(gesvd)(of_u, of_v, INT(m), INT(n), a, INT(m), s, u, INT(m), vt, INT(p->of_v), WORK, INFO, L2));
  assign(WHOLE, n, p->of_v, rows(vt, p->of_v), columns(v, n));
  free(a), free(vt), free(integers);
  if (!p->occasion.tangents || *info) return;
  bool has_clusters = find_clusters(k, s, noise_in(k, s), leads);
  int rank = rank_of(k, s, leads);
  if (has_clusters || (rank < k && m != n)) expect_alone(&p->occasion, p->has_vectors);
  if (!p->has_vectors) return;
  EACH_CLUSTER(rank, leads) stir(m, count, &ENTRY(u, m, 0, first)), stir(n, count, &ENTRY(v, n, 0, first)), spread(count, s + first, -1);
  if (rank < k) stir_null_space(m, rank, p->of_u, u, 0), stir_null_space(n, rank, p->of_v, v, m);
}

#define FACTORISE const struct singular_problem *p, IN(a), INOUT(s), INOUT(u), INOUT(v), int *leads, int *info
static void factorise_forward(FACTORISE), factorise_reverse(FACTORISE);

HELPER void apply_factorise(const struct singular_problem *p, const real *a, real *s, real *u, real *v, int *leads, int *info) {
  int m = p->m, n = p->n, k = least(m, n);
  ad_apply(factorise, factorise_forward, factorise_reverse, AD_CONST(p, 1), AD_IN(a, span(m, n, m)), AD_OUT(s, k),
           AD_OUT(u, span(m, p->of_u, m)), AD_OUT(v, span(n, p->of_v, n)), AD_OUT(leads, k), AD_OUT(info, 1));
}

/* A quotient by a value that is 0. It is NaN unless its numerator is mere noise. */
HELPER real by_zero(real numerator, real scale) { return size_of(numerator) <= HALF_THE_DIGITS * scale ? 0 : __builtin_nan(""); }

HELPER real largest(long count, const real *x) {
  real size = 0;
  EACH(i, 0, count) size = larger(size, size_of(x[i]));
  return size;
}

HELPER bool has_nan(long count, const real *x) {
  EACH(i, 0, count) if (x[i] != x[i]) return true;
  return false;
}

/* Takes from x its part along the k columns of u, which is u times `along`, and divides the rest by the values. */
HELPER void divide_outside(int m, int k, int rank, real scale, const real *s, const real *u, bool turned, const real *along, real *x) {
  gemm(false, turned, m, k, k, &minus_one, u, m, along, k, &one, x, m);
  EACH_ENTRY(WHOLE, m, k) ENTRY(x, m, i, j) = j < rank ? ENTRY(x, m, i, j) / s[j] : by_zero(ENTRY(x, m, i, j), scale);
}

/* The columns beyond the first k only keep clear of those. */
HELPER void push_rest(int m, int k, int count, INOUT(u)) {
  if (count == k) return;
  real *along = new_matrix(k, count - k);
  gemm(true, false, k, count - k, m, &one, du, m, &ENTRY(u, m, 0, k), m, &one, along, k);
  gemm(false, false, m, count - k, k, &minus_one, u, m, along, k, &zero, &ENTRY(du, m, 0, k), m);
  free(along);
}

HELPER void pull_rest(int m, int k, int count, INOUT(u), const char *error) {
  int rest = count - k;
  if (!rest || shortcut_for_zeros(WHOLE, m, rest, &ENTRY(du, m, 0, k), m)) return;
  real *along = new_matrix(count, rest);
  gemm(true, false, count, rest, m, &one, u, m, &ENTRY(du, m, 0, k), m, &one, along, count);
  gemm(false, true, m, k, rest, &minus_one, &ENTRY(u, m, 0, k), m, along, count, &one, du, m);
  real noise = HALF_THE_DIGITS * largest((long)count * rest, along);
  EACH_ENTRY(ABOVE, rest, rest) if (size_of(twist(count, along + k, i, j)) > noise) stop(error);
  free(along);
}

static void factorise_forward(FACTORISE) {
  int m = p->m, n = p->n, k = least(m, n);
  apply_factorise(p, a, s, u, v, leads, info);
  if (*info) return spoil(false, WHOLE, k, 1, ds, k);
  int rank = rank_of(k, s, leads);
  real *core = new_matrix(k, k), *half = project(m, n, k, u, da, v, core), scale = largest(span(m, n, m), da);
  if (shortcut_for_clusters() && p->occasion.tangents == 1) {
    bool has_turned = false;
    EACH_CLUSTER(k, leads) {
      real *z = new_basis(k, first, count, core);
      EACH(j, 0, count / 2) EACH(i, 0, count) exchange(&ENTRY(z, count, i, j), &ENTRY(z, count, i, count - 1 - j));
      turn_basis(m, count, &ENTRY(u, m, 0, first), z), turn_basis(n, count, &ENTRY(v, n, 0, first), z), has_turned = true;
      free(z);
    }
    if (has_turned) free(half), half = project(m, n, k, u, da, v, core);
  }
  EACH(i, 0, k) ds[i] = ENTRY(core, k, i, i);
  if (p->has_vectors || p->occasion.tangents == NESTED) {
    real *of_u = new_matrix(k, k), *of_v = new_matrix(k, k);
    EACH_ENTRY(WHOLE, k, k) {
      real alike = leads[i] == leads[j] ? 0 : mean(k, core, i, j) / (s[j] - s[i]), apart = twist(k, core, i, j) / 2;
      apart = i < rank || j < rank ? apart / (s[i] + s[j]) : by_zero(apart, scale);
      ENTRY(of_u, k, i, j) = alike + apart, ENTRY(of_v, k, i, j) = alike - apart;
    }
    if (m > k) assign(WHOLE, m, k, columns(half, m), columns(du, m)), divide_outside(m, k, rank, scale, s, u, false, core, du);
    if (n > k) gemm(true, false, n, k, m, &one, da, m, u, m, &zero, dv, n), divide_outside(n, k, rank, scale, s, v, true, core, dv);
    gemm(false, false, m, k, k, &one, u, m, of_u, k, m > k ? &one : &zero, du, m);
    gemm(false, false, n, k, k, &one, v, n, of_v, k, n > k ? &one : &zero, dv, n);
    push_rest(m, k, p->of_u, u, du), push_rest(n, k, p->of_v, v, dv);
    free(of_u), free(of_v);
  }
  free(core), free(half);
}

static void factorise_reverse(FACTORISE) {
  int m = p->m, n = p->n, k = least(m, n);
  if (*info) return spoil(false, WHOLE, m, shortcut_for_zeros(WHOLE, k, 1, ds, k) ? 0 : n, da, m);
  const char *error = p->occasion.if_no_derivative;
  int rank = rank_of(k, s, leads);
  pull_rest(m, k, p->of_u, u, du, error), pull_rest(n, k, p->of_v, v, dv, error);
  bool has_u = !shortcut_for_zeros(WHOLE, m, k, du, m), has_v = !shortcut_for_zeros(WHOLE, n, k, dv, n);
  real *of_u = new_matrix(k, k), *of_v = new_matrix(k, k), *both = new_matrix(k, k), *half = new_matrix(m, k);
  if (has_u) gemm(true, false, k, k, m, &one, u, m, du, m, &one, of_u, k);
  if (has_v) gemm(true, false, k, k, n, &one, v, n, dv, n, &one, of_v, k);
  EACH(i, 0, (long)k * k) both[i] = of_u[i] + of_v[i];
  real *b = new_middle(k, s, ds, leads, both, error), scale = larger(largest(span(m, k, m), du), largest(span(n, k, n), dv));
  EACH_ENTRY(WHOLE, k, has_u || has_v ? k : 0) {
    real apart = (twist(k, of_u, i, j) - twist(k, of_v, i, j)) / 2;
    ENTRY(b, k, i, j) += i < rank || j < rank ? apart / (s[i] + s[j]) : by_zero(apart, scale);
  }
  if (has_u && m > k) divide_outside(m, k, rank, scale, s, u, false, of_u, du), assign(WHOLE, m, k, columns(du, m), columns(half, m));
  if (has_v && n > k) divide_outside(n, k, rank, scale, s, v, false, of_v, dv), gemm(false, true, m, n, k, &one, u, m, dv, n, &one, da, m);
  if (shortcut_for_clusters() && rank < k) {
    /* A value has a kink at 0, unless it is a square matrix's only one, and its vectors carry its sign. */
    bool has_sign = m == n && rank == k - 1 && (has_u || has_v);
    real slack = HALF_THE_DIGITS * (largest(k, ds) + (*s ? (scale ?: 1) / *s : 0));
    bool is_divided = has_nan(span(m, k, m), du) || has_nan(span(n, k, n), dv) || has_nan(span(k, k, k), b);
    if (is_divided || (!has_sign && largest(k - rank, ds + rank) > slack)) stop(error);
  }
  if (has_u || has_v) gemm(false, false, m, k, k, &one, u, m, b, k, &one, half, m);
  else EACH_ENTRY(WHOLE, m, k) ENTRY(half, m, i, j) = ENTRY(u, m, i, j) * ds[j];
  gemm(false, true, m, n, k, &one, half, m, v, n, &one, da, m);
  free(of_u), free(of_v), free(both), free(half), free(b);
}

/* A job is 'a' for all vectors, 's' for as many as the values, 'o' for those in place of A, or 'n' for none. */
HELPER void find_singular_values(bool by_division, char of_u, char of_v, int m, int n, real *a, int la, real *s, real *u, int lu,
                                 real *vt, int lv, int room, int *info) {
  int k = least(m, n), outcome;
  if (k < 1) return;
  real *dense = new_part(WHOLE, m, n, columns(a, la)), *values = new_matrix(k, 1);
  /* Both kinds of vector are found together, which takes more room than the program has asked for. */
  if ((of_u == 'n') != (of_v == 'n')) room = 0;
  struct singular_problem p = {by_division, of_u != 'n' || of_v != 'n', m, n, room, of_u == 'a' ? m : k, of_v == 'a' ? n : k,
                               OCCASION(dense, "singular values are 0 or")};
  real *left = new_matrix(m, p.of_u), *right = new_matrix(n, p.of_v);
  int *leads = zeroed(k, sizeof(int));
  apply_factorise(&p, dense, values, left, right, leads, &outcome);
  EACH(i, 0, k) s[i] = values[i];
  if (of_u != 'n') assign(WHOLE, m, p.of_u, columns(left, m), of_u == 'o' ? columns(a, la) : columns(u, lu));
  if (of_v != 'n') assign(WHOLE, p.of_v, n, rows(right, n), of_v == 'o' ? columns(a, la) : columns(vt, lv));
  put(info, 0, outcome);
  free(dense), free(values), free(left), free(right), free(leads);
}

void ROUTINE(gesvd)(Flag of_u, Flag of_v, Int m, Int n, real *a, Int la, real *s, real *u, Int lu, real *vt, Int lv, real *work,
                    Int room, int *info) {
  QUERY(NAME(gesvd)(of_u, of_v, m, n, NULL, la, NULL, NULL, lu, NULL, lv, ASKED, info, L2));
  find_singular_values(false, *of_u | ' ', *of_v | ' ', *m, *n, a, *la, s, u, *lu, vt, *lv, *room, info);
}

void ROUTINE(gesdd)(Flag job, Int m, Int n, real *a, Int la, real *s, real *u, Int lu, real *vt, Int lv, real *work, Int room,
                    int *integers, int *info) {
  QUERY(NAME(gesdd)(job, m, n, NULL, la, NULL, NULL, lu, NULL, lv, ASKED, NULL, info, L1));
  char both = *job | ' ';
  find_singular_values(true, both == 'o' && *m < *n ? 's' : both, both == 'o' && *m >= *n ? 's' : both, *m, *n, a, *la, s, u, *lu, vt,
                       *lv, *room, info);
}
