/* Equal eigenvalues or singular values, whose vectors are any basis of a subspace.
 *
 * A result that does not depend on that basis may still have a slope along the entries of V' dA V that lie between two of
 * the vectors, as a function of the matrix does. The values and vectors have no tangent that could carry it.
 *
 * - Forward mode turns the basis until those entries are 0.
 * - Reverse mode infers them from the seeds. With K = V' times the seeds of V, a function g of the matrix gives
 *   K = 2 g M and the seeds g' diag(M) to the values, for a symmetric M, and the slopes that are wanted are g' M. In a
 *   basis in which nothing is special, the diagonals give the ratio. Three vectors confirm it. Two are confirmed by a
 *   divided difference, for which the values are spread by a few hundred roundings. */
#pragma once
#include "lapack.h"

#define SPREAD (1024 * EPSILON)
#define HALF_THE_DIGITS MATH(sqrt)(EPSILON)

/* An outer request stops at a cluster, so it need not differentiate what deals with one. */
static bool shortcut_for_clusters(void) { return true; }

HELPER real size_of(number x) { return MATH(fabs)(__real__ x) + MATH(fabs)(__imag__ x); }
HELPER real larger(real a, real b) { return a > b ? a : b; }
HELPER real noise_in(int n, const real *values) {
  return n < 1 ? 0 : 4 * MATH(sqrt)(n) * EPSILON * larger(size_of(values[0]), size_of(values[n - 1]));
}

/* Sets the first index of each value's cluster, and says whether any has two. The values are sorted. */
static bool find_clusters(int n, const real *values, real noise, int *leads) {
  bool has_any = false;
  EACH(i, 0, n) {
    bool is_equal = i && size_of(values[i] - values[i - 1]) <= noise + SPREAD * size_of(values[i]);
    leads[i] = is_equal ? leads[i - 1] : i, has_any |= is_equal;
  }
  return has_any;
}

HELPER int cluster_size(int n, const int *leads, int first) {
  int end = first + 1;
  while (end < n && leads[end] == first) end++;
  return end - first;
}
#define EACH_CLUSTER(n, leads) \
  for (int first = 0, count; first < (n); first += count) if ((count = cluster_size(n, leads, first)) > 1)

/* Numbers with no pattern. */
HELPER number unremarkable(long i) {
  number x = MATH(cos)(1 + 2.399 * i) + (real)0.3;
#if COMPLEX
  __imag__ x = MATH(sin)(2 + 1.71 * i);
#endif
  return x;
}

/* Reflects `count` columns in the plane whose normal is h. */
static void mirror(int m, int count, number *v, const number *h) {
  real square = __real__ dot(m, h, 1, h, 1);
  EACH(j, 0, count) axpy(m, &(number){-2 * dot(m, h, 1, &ENTRY(v, m, 0, j), 1) / square}, h, 1, &ENTRY(v, m, 0, j), 1);
}

/* Gives a cluster a basis in which nothing is special. */
static void stir(int m, int count, number *v) {
  number *h = new_matrix(m, 1);
  EACH(j, 0, count) axpy(m, &(number){unremarkable(j)}, &ENTRY(v, m, 0, j), 1, h, 1);
  mirror(m, count, v, h);
  free(h);
}

/* `direction` is 1 if the values ascend. */
static void spread(int count, real *values, real direction) {
  real middle = values[0] + (values[count - 1] - values[0]) / 2;
  EACH(i, 0, count) values[i] = middle + direction * size_of(middle) * SPREAD * ((real)i / (count - 1) - (real)0.5);
}

/* Replaces `count` columns by their product with z. */
static void turn_basis(int m, int count, number *v, const number *z) {
  number *old = new_part(WHOLE, m, count, columns(v, m));
  gemm(false, false, m, count, count, &one, old, m, z, count, &zero, v, m);
  free(old);
}

HELPER number twist(int n, const number *k, long i, long j) { return ENTRY(k, n, i, j) - CONJUGATE(ENTRY(k, n, j, i)); }
HELPER number mean(int n, const number *k, long i, long j) { return (ENTRY(k, n, i, j) + CONJUGATE(ENTRY(k, n, j, i))) / 2; }

/* Sets the entries of b that lie between the vectors of one cluster, and says whether the result has a derivative there. */
static bool infer_cluster(int n, int first, int count, const real *values, const real *seeds, const number *k, number *b) {
  real of_vectors = 0, of_values = 0, scale = larger(size_of(values[0]), size_of(values[n - 1]));
  EACH(i, 0, n) of_values = larger(of_values, size_of(seeds[i]));
  EACH(j, first, first + count) EACH(i, 0, n) of_vectors = larger(of_vectors, size_of(ENTRY(k, n, i, j)));
  values += first, seeds += first, k = &ENTRY(k, n, first, first), b = &ENTRY(b, n, first, first);

  real product = 0, square = 0, unevenness = 0, residual = 0;
  EACH(i, 1, count) {
    real step = __real__(ENTRY(k, n, i, i) - *k);
    product += step * (seeds[i] - *seeds), square += step * step, unevenness = larger(unevenness, size_of(seeds[i] - *seeds));
  }
  /* At an optimum all seeds are noise. Without vectors, a wrong guess of its size only lets a kink pass. */
  real slack = HALF_THE_DIGITS * (of_values + (scale ? (of_vectors ?: 1) / scale : 0));
  bool is_even = unevenness <= slack;
  real ratio = is_even || !square ? 0 : product / square, gap = size_of(values[1] - values[0]);
  EACH(i, 1, count) residual = larger(residual, size_of(seeds[i] - *seeds - ratio * __real__(ENTRY(k, n, i, i) - *k)));

  real blur = 4 * MATH(sqrt)(n) * EPSILON * of_vectors, miss = 0, inferred = unevenness, twisted = 0;
  EACH_ENTRY(ABOVE, count, count) {
    ENTRY(b, n, i, j) = ratio * mean(n, k, i, j), ENTRY(b, n, j, i) = CONJUGATE(ENTRY(b, n, i, j));
    miss = larger(miss, size_of(twist(n, k, i, j) - 2 * (values[j] - values[i]) * ENTRY(b, n, i, j)));
    inferred = larger(inferred, size_of(ENTRY(b, n, i, j))), twisted = larger(twisted, size_of(twist(n, k, i, j)));
  }
  /* Where g is 0, as the logarithm of 1 is, K is so small that the divided difference has all its digits. */
  if (of_vectors && gap && blur <= HALF_THE_DIGITS * gap * of_values && twisted <= 1000 * gap * of_values) {
    EACH_ENTRY(WHOLE, count, count) if (i != j) ENTRY(b, n, i, j) = twist(n, k, i, j) / (2 * (values[j] - values[i]));
    return true;
  }
  if (!is_even && count == 2) return residual <= slack && miss <= blur && blur <= gap * inferred / 10;
  return residual <= slack && miss <= HALF_THE_DIGITS * (of_vectors + scale * of_values);
}

/* Returns the symmetric B for which the adjoint of the matrix is V B V'. */
HELPER number *new_middle(int n, const real *values, const real *seeds, const int *leads, const number *k, const char *error) {
  number *b = new_matrix(n, n);
  EACH(j, 0, n) {
    EACH(i, 0, leads[j]) ENTRY(b, n, j, i) = CONJUGATE(ENTRY(b, n, i, j) = twist(n, k, i, j) / (2 * (values[j] - values[i])));
    ENTRY(b, n, j, j) = seeds[j];
  }
  if (shortcut_for_clusters()) EACH_CLUSTER(n, leads) {
    if (infer_cluster(n, first, count, values, seeds, k, b)) continue;
    stop(error);
    EACH_ENTRY(WHOLE, count, count) if (i != j) ENTRY(b, n, first + i, first + j) = 0;
  }
  return b;
}

/* What a rule needs to know of its request. */
struct occasion { int tangents; const char *if_no_derivative, *if_not_alone, *if_no_phase; };

#define OCCASION(a, values)                                                                                                 \
  {__adcc_library_tangents(a),                                                                                              \
   __adcc_tie_error("some " values " equal, and the result has no derivative there that adcc can find: it may depend " \
                    "on their order, or on the choice of their vectors"),                                                  \
   __adcc_tie_error("some " values " equal, where adcc finds no second derivative, nor several tangents of the "       \
                    "vectors at once"),                                                                                     \
   COMPLEX ? __adcc_tie_error("the result depends on the phase of an eigenvector, and the entry that fixes that phase "     \
                              "is too small to give it a slope") : NULL}

HELPER void expect_alone(const struct occasion *occasion, bool has_vectors) {
  if (occasion->tangents == NESTED || (occasion->tangents > 1 && has_vectors)) stop(occasion->if_not_alone);
}
