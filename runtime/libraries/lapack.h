/* The rules of LAPACK, which build on that of trsm. Factors that are not smooth have the derivative NaN. */

NOTHROW void NAME(potrf)(Flag, Int, WRITTEN, int *, size_t), NAME(getrf)(Int, Int, WRITTEN, int *, int *),
    NAME(getrs)(Flag, Int, Int, READ, const int *, WRITTEN, int *, size_t),
    NAME(gesv)(Int, Int, WRITTEN, int *, WRITTEN, int *);

static void potrf(bool upper, int n, real *a, int la, int *info) { NAME(potrf)(UPPER(upper), &n, a, &la, info, 1); }
static void getrf(int m, int n, real *a, int la, int *pivots, int *info) { NAME(getrf)(&m, &n, a, &la, pivots, info); }

static void getrs(bool turned, int n, int k, const real *a, int la, const int *pivots, real *b, int lb) {
  NAME(getrs)(TURNED(turned), &n, &k, a, &la, pivots, b, &lb, &(int){0}, 1);
}

static void gesv(int n, int k, real *a, int la, int *pivots, real *b, int lb, int *info) {
  NAME(gesv)(&n, &k, a, &la, pivots, b, &lb, info);
}

/* A seed of 0 stays 0, so that a program may try a factorisation and then do without it. */
static void spoil(bool are_seeds, int part, int m, int n, real *d, int leading) {
  EACH_COLUMN(part, m, n)
    for (real *entry = at(columns(d, leading), first, j); count--; entry++)
      if (*entry || !are_seeds) *entry = __builtin_nan("");
}

/* Cholesky. With A = L L', dL = L half(L^-1 dA L^-T), where half() is the lower triangle with its diagonal halved. */

HELPER real *new_half(int n, const real *a) {
  real *half = new_part(DIAGONAL | BELOW, n, columns(a, n));
  scal(n, &(real){0.5}, half, n + 1);
  return half;
}

static void potrf_forward(bool upper, int n, INOUT(a), int la, int *info) {
  potrf(upper, n, a, la, info);
  if (*info || n < 1) return spoil(false, triangle(upper), n, *info > 0 ? n : 0, da, la);
  struct view tangent = turned_if(upper, da, la);
  real *l = new_part(DIAGONAL | BELOW, n, turned_if(upper, a, la)), *w = new_part(DIAGONAL | BELOW, n, tangent);
  assign(BELOW, n, tangent, rows(w, n));
  trsm(ON_LEFT, n, n, l, n, w, n);
  trsm(TRANSPOSED, n, n, l, n, w, n);
  real *half = new_half(n, w);
  gemm(false, false, n, n, n, &one, l, n, half, n, &zero, w, n);
  assign(DIAGONAL | BELOW, n, columns(w, n), tangent);
  free(l), free(w), free(half);
}

static void potrf_reverse(bool upper, int n, INOUT(a), int la, int *info) {
  if (*info || n < 1) return spoil(true, triangle(upper), n, *info > 0 ? n : 0, da, la);
  struct view adjoint = turned_if(upper, da, la);
  real *l = new_part(DIAGONAL | BELOW, n, turned_if(upper, a, la)), *seeds = new_part(DIAGONAL | BELOW, n, adjoint);
  real *w = new_matrix(n, n);
  gemm(true, false, n, n, n, &one, l, n, seeds, n, &one, w, n);
  real *half = new_half(n, w);
  trsm(ON_LEFT | TRANSPOSED, n, n, l, n, half, n);
  trsm(0, n, n, l, n, half, n);
  assign(DIAGONAL | BELOW, n, columns(half, n), adjoint);
  add(BELOW, n, n, &one, rows(half, n), adjoint);
  free(l), free(seeds), free(w), free(half);
}

void ROUTINE(potrf)(Flag uplo, Int n, real *a, Int la, int *info) {
  ad_apply(potrf, potrf_forward, potrf_reverse, IS_UPPER(uplo), *n, RESULT(a, span(*n, *n, *la)), *la, AD_OUT(info, 1));
}

void ROUTINE(potrs)(Flag uplo, Int n, Int k, const real *a, Int la, real *b, Int lb, int *info) {
  int first = ON_LEFT | (IS_UPPER(uplo) ? IS_ABOVE | TRANSPOSED : 0);
  trsm(first, *n, *k, a, *la, b, *lb);
  trsm(first ^ TRANSPOSED, *n, *k, a, *la, b, *lb);
  *info = 0;
}

/* LU. With P A = L U and F = L^-1 P dA U^-1, dL = L below(F) and dU = (F - below(F)) U. What lies beyond the leading
 * square is a triangular solve. */

enum { BY_L = UNIT_DIAGONAL, BY_U = IS_ABOVE };

static void permute(bool is_undone, int swaps, const int *pivots, int n, real *a, int la) {
  for (int j = 0; j < n; j++, a += la)
    for (int step = 0; step < swaps; step++) {
      int i = is_undone ? swaps - 1 - step : step;
      real moved = a[i];
      a[i] = a[pivots[i] - 1], a[pivots[i] - 1] = moved;
    }
}

HELPER real *new_l(int n, const real *a, int la) {
  real *l = new_part(BELOW, n, columns(a, la));
  copy(n, &one, 0, l, n + 1);
  return l;
}

/* Replaces F by L below(F) + (F - below(F)) U, or applies the transpose of that map. */
static void multiply_parts(bool turned, int n, const real *a, int la, real *f, int lf) {
  real *l = new_l(n, a, la), *u = new_part(DIAGONAL | ABOVE, n, columns(a, la)), *product = new_matrix(n, n);
  real *below = new_part(BELOW, n, columns(f, lf)), *rest = new_part(DIAGONAL | ABOVE, n, columns(f, lf));
  gemm(turned, false, n, n, n, &one, l, n, below, n, &zero, product, n);
  assign(BELOW, n, columns(product, n), columns(f, lf));
  gemm(false, turned, n, n, n, &one, rest, n, u, n, &zero, product, n);
  assign(DIAGONAL | ABOVE, n, columns(product, n), columns(f, lf));
  free(l), free(u), free(product), free(below), free(rest);
}

/* A zero pivot in the last row has nothing below it to divide, so the factors are still smooth. */
HELPER bool has_smooth_factors(int m, int info) { return info == 0 || info == m; }

/* No derivative of the factors depends on that pivot, so a copy in which it is 1 serves. Null if there is no need. */
HELPER real *new_regular(int m, int n, const real *a, int la, int info) {
  if (!info) return NULL;
  real *regular = new_matrix(la, n);
  add(WHOLE, m, n, &one, columns(a, la), columns(regular, la));
  *at(columns(regular, la), m - 1, m - 1) += 1;
  return regular;
}

static void push_factors(int m, int n, INOUT(a), int la, const int *pivots, int info) {
  int k = m < n ? m : n;
  if (!has_smooth_factors(m, info)) return spoil(false, WHOLE, m, info > 0 ? n : 0, da, la);
  if (k < 1) return;
  real *regular = new_regular(m, n, a, la, info);
  if (regular) a = regular;
  permute(false, k, pivots, n, da, la);
  trsm(ON_LEFT | BY_L, k, k, a, la, da, la);
  trsm(BY_U, k, k, a, la, da, la);
  multiply_parts(false, k, a, la, da, la);
  if (n > k) push_solve(ON_LEFT | BY_L, k, n - k, a, da, la, a + (long)k * la, da + (long)k * la, la);
  if (m > k) push_solve(BY_U, m - k, k, a, da, la, a + k, da + k, la);
  free(regular);
}

static void getrf_forward(int m, int n, INOUT(a), int la, int *pivots, int *info) {
  getrf(m, n, a, la, pivots, info);
  push_factors(m, n, a, da, la, pivots, *info);
}

static void getrf_reverse(int m, int n, INOUT(a), int la, int *pivots, int *info) {
  int k = m < n ? m : n;
  if (!has_smooth_factors(m, *info)) return spoil(true, WHOLE, m, *info > 0 ? n : 0, da, la);
  if (k < 1 || shortcut_for_zeros(m, n, da, la)) return;
  real *regular = new_regular(m, n, a, la, *info);
  if (regular) a = regular;
  if (n > k) trsm_reverse(ON_LEFT | BY_L, k, n - k, a, da, la, a + (long)k * la, da + (long)k * la, la);
  if (m > k) trsm_reverse(BY_U, m - k, k, a, da, la, a + k, da + k, la);
  multiply_parts(true, k, a, la, da, la);
  trsm(BY_U | TRANSPOSED, k, k, a, la, da, la);
  trsm(ON_LEFT | BY_L | TRANSPOSED, k, k, a, la, da, la);
  permute(true, k, pivots, n, da, la);
  free(regular);
}

void ROUTINE(getrf)(Int m, Int n, real *a, Int la, int *pivots, int *info) {
  ad_apply(getrf, getrf_forward, getrf_reverse, *m, *n, RESULT(a, span(*m, *n, *la)), *la,
           AD_OUT(pivots, reach(*m < *n ? *m : *n, 1)), AD_OUT(info, 1));
  /* NaN would not show: a product of two zero pivots gives each the seed 0, though a determinant may have a slope. */
  if (*info > 0 && !has_smooth_factors(*m, *info))
    __adcc_stop_if_active(a, "`getrf` met a zero pivot above the last row, where its factors have no derivative");
}

void ROUTINE(getrs)(Flag trans, Int n, Int k, const real *a, Int la, const int *pivots, real *b, Int lb, int *info) {
  bool turned = IS_TURNED(trans);
  if (!turned) permute(false, *n, pivots, *k, b, *lb);
  trsm(ON_LEFT | (turned ? BY_U | TRANSPOSED : BY_L), *n, *k, a, *la, b, *lb);
  trsm(ON_LEFT | (turned ? BY_L | TRANSPOSED : BY_U), *n, *k, a, *la, b, *lb);
  if (turned) permute(true, *n, pivots, *k, b, *lb);
  *info = 0;
}

/* The solution's derivatives go straight to A, not through its factors, so they take one more solve. */

#define GESV int n, int k, INOUT(a), int la, int *pivots, INOUT(x), int lx, int *info

static void gesv_forward(GESV) {
  gesv(n, k, a, la, pivots, x, lx, info);
  if (!*info) {
    gemm(false, false, n, k, n, &minus_one, da, la, x, lx, &one, dx, lx);
    getrs(false, n, k, a, la, pivots, dx, lx);
  }
  push_factors(n, n, a, da, la, pivots, *info);
}

static void gesv_reverse(GESV) {
  getrf_reverse(n, n, a, da, la, pivots, info);
  if (*info) return;
  getrs(true, n, k, a, la, pivots, dx, lx);
  gemm(false, true, n, n, k, &minus_one, dx, lx, x, lx, &one, da, la);
}

void ROUTINE(gesv)(Int n, Int k, real *a, Int la, int *pivots, real *b, Int lb, int *info) {
  ad_apply(gesv, gesv_forward, gesv_reverse, *n, *k, RESULT(a, span(*n, *n, *la)), *la, AD_OUT(pivots, reach(*n, 1)),
           RESULT(b, span(*n, *k, *lb)), *lb, AD_OUT(info, 1));
}
