/* Symmetric and Hermitian eigenproblems. With M = V' dA V, the values move by its diagonal, and vector j by the others,
 * each times M[i, j] / (value j - value i). So a derivative needs all the vectors, whichever the program asks for. */
#pragma once
#include "clusters.h"

enum eigensolver { BY_QR, BY_DIVISION, BY_REPRESENTATIONS };

struct eigenproblem {
  enum eigensolver solver;
  bool upper, has_vectors;
  int n, room;
  struct occasion occasion;
  /* 'a' for all, 'i' for those from `low` to `high`, or 'v' for those above `from`, up to `to`. */
  char range;
  int low, high;
  real from, to, tolerance;
};

/* The members of `found`. */
enum { OUTCOME, FIRST_FOUND, FOUND, RESULTS };

/* Overwrites v by the vectors. */
static int call_eigensolver(const struct eigenproblem *p, number *v, real *w, int *count) {
  int n = p->n, outcome;
  Flag job = FLAG(p->has_vectors, "VN", , ), uplo = UPPER(p->upper);
  Int order = INT(n), leading = INT(at_least_1(n));
  long *integers = zeroed(12L * n + 4, sizeof(long)), found = n;
#if COMPLEX
  long reals = p->solver == BY_QR ? 3L * n : 1 + 5L * n + 2L * n * n;
  real *spare = zeroed(reals, sizeof(real));
  if (p->solver == BY_QR) outcome = WITH_WORK(p->room, NAME(heev)(job, uplo, order, v, leading, w, WORK, spare, INFO, L2));
  else outcome = WITH_WORK(0, NAME(heevd)(job, uplo, order, v, leading, w, WORK, spare, INT(reals), integers, INT(5 * n + 3), INFO, L2));
#else
  real *spare = new_part(WHOLE, p->solver == BY_REPRESENTATIONS ? n : 0, n, columns(v, n));
  if (p->solver == BY_QR) outcome = WITH_WORK(p->room, NAME(syev)(job, uplo, order, v, leading, w, WORK, INFO, L2));
  else if (p->solver == BY_DIVISION)
    outcome = WITH_WORK(p->room, NAME(syevd)(job, uplo, order, v, leading, w, WORK, integers, INT(5 * n + 3), INFO, L2));
  else
    outcome = WITH_WORK(p->room, NAME(syevr)(job, &p->range, uplo, order, spare, leading, &p->from, &p->to, INT(p->low), INT(p->high),
                                             &p->tolerance, &found, w, v, leading, integers, WORK, integers + 2 * n + 2,
                                             INT(at_least_1(10 * n)), INFO, L3));
#endif
  free(integers), free(spare);
  return *count = found, outcome;
}

static int find_all(bool upper, int n, number *v, real *w) {
  return call_eigensolver(&(struct eigenproblem){BY_DIVISION, upper, true, n, .range = 'a'}, v, w, &(int){0});
}

/* Finds all the vectors. Those that the program wants get the signs that its own call would give them. */
static void find_more(const struct eigenproblem *p, number *v, real *w, int *found) {
  int n = p->n, given = 0, first = p->range == 'i' ? p->low - 1 : 0, end = p->range == 'i' ? p->high : n;
  number *wanted = new_part(WHOLE, p->has_vectors ? n : 0, n, columns(v, n));
  if (p->has_vectors) call_eigensolver(p, wanted, w, &given);
  found[OUTCOME] = find_all(p->upper, n, v, w);
  while (p->range == 'v' && first < n && w[first] <= p->from) first++;
  while (p->range == 'v' && end > first && w[end - 1] > p->to) end--;
  EACH(j, 0, least(given, end - first)) {
    number *own = &ENTRY(v, n, 0, first + j);
    if (__real__ dot(n, own, 1, &ENTRY(wanted, n, 0, j), 1) < 0) scal(n, &minus_one, own, 1);
  }
  found[FIRST_FOUND] = first, found[FOUND] = end - first;
  free(wanted);
}

static void decompose(const struct eigenproblem *p, number *v, real *w, int *leads, int *found) {
  int n = p->n;
  found[FIRST_FOUND] = 0;
  if (p->occasion.tangents && !(p->has_vectors && p->range == 'a')) find_more(p, v, w, found);
  else found[OUTCOME] = call_eigensolver(p, v, w, &found[FOUND]);
  if (!p->occasion.tangents || !find_clusters(n, w, noise_in(n, w), leads)) return;
  /* Clusters among the values that were not asked for do not matter. */
  EACH_CLUSTER(n, leads) if (first + count > found[FIRST_FOUND] && first < found[FIRST_FOUND] + found[FOUND]) {
    expect_alone(&p->occasion, p->has_vectors);
    if (p->has_vectors) stir(n, count, &ENTRY(v, n, 0, first)), spread(count, w + first, 1);
  }
}

#define DECOMPOSE const struct eigenproblem *p, INOUT(v), real *w, real *dw, int *leads, int *found
static void decompose_forward(DECOMPOSE), decompose_reverse(DECOMPOSE);

HELPER void apply_decompose(const struct eigenproblem *p, number *v, real *w, int *leads, int *found) {
  ad_apply(decompose, decompose_forward, decompose_reverse, AD_CONST(p, 1), RESULT(v, span(p->n, p->n, p->n)), AD_OUT(w, p->n),
           AD_OUT(leads, p->n), AD_OUT(found, RESULTS));
}

/* m = U' dA V, where dA is `height` by `width`, and there are k vectors. Returns dA V. */
HELPER number *project(int height, int width, int k, const number *u, const number *da, const number *v, number *m) {
  number *half = new_matrix(height, k);
  gemm(false, false, height, k, width, &one, da, height, v, width, &one, half, height);
  gemm(true, false, k, k, height, &one, u, height, half, height, &zero, m, k);
  return half;
}

/* The basis of a cluster in which its block of m is diagonal, in ascending order. */
static number *new_basis(int n, int first, int count, const number *m) {
  number *z = new_matrix(count, count);
  real *slopes = zeroed(count, sizeof(real));
  EACH_ENTRY(WHOLE, count, count) ENTRY(z, count, i, j) = mean(n, m, first + i, first + j);
  find_all(false, count, z, slopes);
  return free(slopes), z;
}

#if COMPLEX
HELPER bool is_single_vector(const struct eigenproblem *p, const int *leads, long j) {
  return p->has_vectors && leads[j] == j && cluster_size(p->n, leads, j) == 1;
}

/* The library makes one entry of each vector real. This is null if that is too small to fix the phase. */
HELPER const number *real_entry(const struct eigenproblem *p, const number *v, const int *leads, long j) {
  const number *entry = &ENTRY(v, p->n, p->upper ? p->n - 1 : 0, j);
  return is_single_vector(p, leads, j) && size_of(*entry) > 64 * HALF_THE_DIGITS ? entry : NULL;
}

HELPER bool depends_on_phase(const struct eigenproblem *p, const number *v, const number *seeds, const int *leads, long j) {
  real size = 0;
  if (!is_single_vector(p, leads, j)) return false;
  EACH(i, 0, p->n) size = larger(size, size_of(ENTRY(seeds, p->n, i, j)));
  number along = dot(p->n, &ENTRY(v, p->n, 0, j), 1, &ENTRY(seeds, p->n, 0, j), 1);
  return MATH(fabs)(__imag__ along) > HALF_THE_DIGITS * size;
}
#endif

static void decompose_forward(DECOMPOSE) {
  int n = p->n;
  apply_decompose(p, v, w, leads, found);
  if (n < 1) return;
  number *m = new_matrix(n, n);
  free(project(n, n, n, v, dv, v, m));
  if (shortcut_for_clusters() && p->occasion.tangents == 1) {
    bool has_turned = false;
    EACH_CLUSTER(n, leads) {
      number *z = new_basis(n, first, count, m);
      turn_basis(n, count, &ENTRY(v, n, 0, first), z), has_turned = true;
      free(z);
    }
    if (has_turned) free(project(n, n, n, v, dv, v, m));
  }
  EACH(j, 0, n) {
    dw[j] = __real__ ENTRY(m, n, j, j);
    EACH(i, 0, n) ENTRY(m, n, i, j) = leads[i] == leads[j] ? 0 : ENTRY(m, n, i, j) / (w[j] - w[i]);
  }
  if (p->has_vectors || p->occasion.tangents == NESTED) gemm(false, false, n, n, n, &one, v, n, m, n, &zero, dv, n);
#if COMPLEX
  EACH(j, 0, n) {
    const number *entry = real_entry(p, v, leads, j);
    if (entry) axpy(n, &(number){0, -__imag__ dv[entry - v] / __real__ *entry}, &ENTRY(v, n, 0, j), 1, &ENTRY(dv, n, 0, j), 1);
  }
#endif
  if (found[OUTCOME]) EACH(i, 0, n) dw[i] = __builtin_nan("");
  free(m);
}

static void decompose_reverse(DECOMPOSE) {
  int n = p->n;
  if (n < 1) return;
  if (found[OUTCOME]) return spoil(true, WHOLE, n, n, dv, n);
#if COMPLEX
  EACH(j, 0, n) {
    const number *entry = real_entry(p, v, leads, j);
    if (entry) __imag__ dv[entry - v] -= __imag__ dot(n, &ENTRY(v, n, 0, j), 1, &ENTRY(dv, n, 0, j), 1) / __real__ *entry;
    else if (shortcut_for_clusters() && depends_on_phase(p, v, dv, leads, j)) stop(p->occasion.if_no_phase);
  }
#endif
  bool is_diagonal = shortcut_for_zeros(WHOLE, n, n, dv, n);
  number *k = new_matrix(n, n);
  if (!is_diagonal) gemm(true, false, n, n, n, &one, v, n, dv, n, &one, k, n);
  number *b = new_middle(n, w, dw, leads, k, p->occasion.if_no_derivative);
  if (is_diagonal) EACH_ENTRY(WHOLE, n, n) ENTRY(k, n, i, j) = ENTRY(v, n, i, j) * dw[j];
  else gemm(false, false, n, n, n, &one, v, n, b, n, &zero, k, n);
  gemm(false, true, n, n, n, &one, k, n, v, n, &zero, dv, n);
  free(k), free(b);
}

/* Returns how many values there are. Without vectors, z is left alone. */
HELPER int solve_eigenproblem(struct eigenproblem *p, const number *a, int la, real *w, number *z, int lz, int *info) {
  int n = p->n, found[RESULTS], *leads = zeroed(n, sizeof(int));
  number *v = new_symmetric(p->upper, n, a, la);
  real *values = zeroed(n, sizeof(real));
  p->occasion = (struct occasion)OCCASION(v, "eigenvalues are");
  apply_decompose(p, v, values, leads, found);
  int first = found[FIRST_FOUND], count = found[OUTCOME] < 0 ? 0 : found[FOUND];
  EACH(i, 0, count) w[i] = values[first + i];
  if (p->has_vectors) assign(WHOLE, n, count, columns(&ENTRY(v, n, 0, first), n), columns(z, lz));
  put(info, 0, found[OUTCOME]);
  free(leads), free(v), free(values);
  return count;
}

#define EIGENPROBLEM(solver, ...) &(struct eigenproblem){solver, IS_UPPER(uplo), IS(job, 'v', ), *n, *room, __VA_ARGS__}

#if COMPLEX
void ROUTINE(heev)(Flag job, Flag uplo, Int n, number *a, Int la, real *w, number *work, Int room, real *reals, int *info) {
  QUERY(NAME(heev)(job, uplo, n, NULL, la, NULL, ASKED, NULL, info, L2));
  solve_eigenproblem(EIGENPROBLEM(BY_QR, .range = 'a'), a, *la, w, a, *la, info);
}
#else
void ROUTINE(syev)(Flag job, Flag uplo, Int n, real *a, Int la, real *w, real *work, Int room, int *info) {
  QUERY(NAME(syev)(job, uplo, n, NULL, la, NULL, ASKED, info, L2));
  solve_eigenproblem(EIGENPROBLEM(BY_QR, .range = 'a'), a, *la, w, a, *la, info);
}

void ROUTINE(syevd)(Flag job, Flag uplo, Int n, real *a, Int la, real *w, real *work, Int room, int *integers, Int integer_room,
                    int *info) {
  QUERY(NAME(syevd)(job, uplo, n, NULL, la, NULL, ASKED, integers, INT(-1), info, L2));
  if (*integer_room != -1) solve_eigenproblem(EIGENPROBLEM(BY_DIVISION, .range = 'a'), a, *la, w, a, *la, info);
}

void ROUTINE(syevr)(Flag job, Flag range, Flag uplo, Int n, real *a, Int la, const real *from, const real *to, Int low, Int high,
                    const real *tolerance, int *count, real *w, real *z, Int lz, int *support, real *work, Int room,
                    int *integers, Int integer_room, int *info) {
  bool by_index = IS(range, 'i', ), by_value = IS(range, 'v', );
  real ends[] = {by_value ? *from : 0, by_value ? *to : 0};
  QUERY(NAME(syevr)(job, range, uplo, n, NULL, la, ends, ends + 1, low, high, ends, count, NULL, NULL, lz, NULL, ASKED, integers,
                    INT(-1), info, L3));
  if (*integer_room == -1) return;
  int found = solve_eigenproblem(EIGENPROBLEM(BY_REPRESENTATIONS, .range = *range | ' ', by_index ? *low : 0, by_index ? *high : 0,
                                              ends[0], ends[1], *tolerance),
                                 a, *la, w, z, *lz, info);
  put(count, 0, found);
  EACH(j, 0, IS(job, 'v', ) && !by_value && found == *n ? found : 0) put(support, 2 * j, 1), put(support, 2 * j + 1, *n);
}

static void sygst(int kind, bool upper, int n, const real *a, int la, const real *b, int lb, real *reduced) {
  assign(WHOLE, n, n, columns(a, la), columns(reduced, n));
  STATUS(NAME(sygst)(INT(kind), UPPER(upper), INT(n), reduced, INT(n), b, INT(lb), INFO, L1));
}

/* With B = L L', the ordinary problem is that of L^-1 A L^-T, or of L' A L. It has the library's own values, since the signs
 * of its vectors may depend on their last digits. */
void ROUTINE(sygv)(Int kind, Flag job, Flag uplo, Int n, real *a, Int la, real *b, Int lb, real *w, real *work, Int room, int *info) {
  QUERY(NAME(sygv)(kind, job, uplo, n, NULL, la, NULL, lb, NULL, ASKED, info, L2));
  bool upper = IS_UPPER(uplo);
  int as_l = upper ? IS_ABOVE | TRANSPOSED : 0, as_transposed = as_l ^ TRANSPOSED;
  NAME(potrf)(uplo, n, b, lb, info, L1);
  if (*info || !*n) return put(info, 0, *info ? *n + *info : 0);
  real *c = new_symmetric(upper, *n, a, *la), *exact = new_matrix(*n, *n);
  if (*kind == 1) trsm(as_l | ON_LEFT, *n, *n, b, *lb, c, *n), trsm(as_transposed, *n, *n, b, *lb, c, *n);
  else trmm(as_transposed | ON_LEFT, *n, *n, b, *lb, c, *n), trmm(as_l, *n, *n, b, *lb, c, *n);
  ad_apply(sygst, 0, 0, *kind, upper, *n, AD_CONST(a, span(*n, *n, *la)), *la, AD_CONST(b, span(*n, *n, *lb)), *lb,
           AD_OUT(exact, span(*n, *n, *n)));
  EACH_ENTRY(triangle(upper), *n, *n) ENTRY(c, *n, i, j) = LIKE(ENTRY(exact, *n, i, j), ENTRY(c, *n, i, j));
  solve_eigenproblem(EIGENPROBLEM(BY_QR, .range = 'a'), c, *n, w, a, *la, info);
  if (IS(job, 'v', ) && *kind != 3) trsm(as_transposed | ON_LEFT, *n, *n, b, *lb, a, *la);
  if (IS(job, 'v', ) && *kind == 3) trmm(as_l | ON_LEFT, *n, *n, b, *lb, a, *la);
  free(c), free(exact);
}
#endif
