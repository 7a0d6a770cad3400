/* Eigen's determinant, reflections and symmetric eigenproblem. They pass over entries that are 0, and their slopes. */

enum { DYNAMIC = -1, SMALL = 8, EIGENVALUES_ONLY = 0x40, COMPUTE_EIGENVECTORS = 0x80 };

#define EACH(i, from, to) for (long i = from; i < (to); i++)
#define BY_TYPE(name) _Generic((real)0, float: FLT_##name, double: DBL_##name, long double: LDBL_##name)
#define ENTRY(a, i, j) (a)[(i) + (j) * n]

/* A matrix of fixed size is its entries, and one of dynamic size is this. A vector has no `columns`. */
struct dynamic { real *entries; long rows, columns; };

HELPER real *entries_of(const void *matrix, long size) {
  return size == DYNAMIC ? ((const struct dynamic *)matrix)->entries : (real *)matrix;
}

HELPER long order_of(const void *matrix, long size) {
  return size == DYNAMIC ? ((const struct dynamic *)matrix)->rows : size;
}

HELPER bool is_square(const void *matrix, long size) {
  return size != DYNAMIC || order_of(matrix, size) == ((const struct dynamic *)matrix)->columns;
}

/* Declares n by n entries, aligned as Eigen's may have to be. A small fixed size needs no heap, which a device lacks. */
#define SCRATCH(a) _Alignas(64) real a##_room[SMALL * SMALL], *a = IS_SMALL(size) ? a##_room : new_entries(n * n)
#define RELEASE(a) if (!IS_SMALL(size)) free(a)
#define IS_SMALL(size) (size != DYNAMIC && size <= SMALL)

HELPER real *new_entries(long count) {
  real *entries = aligned_alloc(64, (count * sizeof(real) / 64 + 1) * 64);
  if (!entries) abort();
  return entries;
}

HELPER void swap(real *a, real *b) {
  real moved = *a;
  *a = *b, *b = moved;
}

/* The determinant of a small block of `a`, by R. Bird's recurrence, which does not divide. */
HELPER real without_pivots(long n, const real *a, long order) {
  real x[SMALL][SMALL], row[SMALL];
  EACH(i, 0, order) EACH(j, 0, order) x[i][j] = ENTRY(a, i, j);
  EACH(step, 1, order) EACH(i, 0, order) {
    EACH(k, i, order) row[k] = k > i ? -x[i][k] : 0;
    EACH(k, i + 1, order) row[i] += x[k][k];
    EACH(j, i, order) {
      x[i][j] = 0;
      EACH(k, i, order) x[i][j] += row[k] * ENTRY(a, k, j);
    }
  }
  return x[0][0];
}

/* Complete pivoting leaves a block of zeros for last. Its determinant has no derivative of an order below its own. */
HELPER real determinant(long n, real *a) {
  real product = 1;
  EACH(k, 0, n) {
    long row = k, column = k;
    real largest = 0;
    EACH(j, k, n) EACH(i, k, n) {
      real magnitude = fabs(ad_stop(ENTRY(a, i, j)));
      if (!(magnitude <= largest)) largest = magnitude, row = i, column = j;
    }
    if (largest == 0) return n - k > SMALL ? 0 : product * without_pivots(n, &ENTRY(a, k, k), n - k);
    EACH(i, k, n) swap(&ENTRY(a, i, k), &ENTRY(a, i, column));
    EACH(j, k, n) swap(&ENTRY(a, k, j), &ENTRY(a, row, j));
    product *= (row == k) == (column == k) ? ENTRY(a, k, k) : -ENTRY(a, k, k);
    EACH(j, k + 1, n) {
      real factor = ENTRY(a, k, j) / ENTRY(a, k, k);
      EACH(i, k + 1, n) ENTRY(a, i, j) -= factor * ENTRY(a, i, k);
    }
  }
  return product;
}

void NAMED_FOR(determinant, REAL)(void body(real *, const void *), real *y, const void *matrix, long size) {
  /* Up to this size the body is a polynomial. */
  if (size != DYNAMIC && size <= 4) return body(y, matrix);
  long n = order_of(matrix, size);
  if (!is_square(matrix, size)) abort();
  SCRATCH(fixed);
  SCRATCH(a);
  EACH(i, 0, n * n) a[i] = entries_of(matrix, size)[i], fixed[i] = ad_stop(a[i]);
  body(y, size == DYNAMIC ? (void *)&(struct dynamic){fixed, n, n} : fixed);
  is_like(y, determinant(n, a));
  RELEASE(fixed);
  RELEASE(a);
}

/* Where a column is 0 below its head, Eigen does not reflect it, and anywhere nearby it does. The factors jump there, so
 * steep terms keep anything that is made from them from looking like a slope, unless those zeros are constants. */
void NAMED_FOR(reflection, REAL)(void body(void *, real *, real *), struct dynamic *column, real *tau, real *beta) {
  real largest = 0, steep = 0;
  EACH(i, 1, column->rows) largest = fmax(largest, fabs(ad_stop(column->entries[i])));
  if (largest * largest <= BY_TYPE(MIN)) EACH(i, 1, column->rows) steep += sqrt(LIKE((real)0, column->entries[i]));
  body(column, tau, beta);
  is_like(tau, *tau + steep), is_like(beta, *beta + steep);
}

/* Replaces the symmetric matrix in the lower triangle of `a` by V' A V. */
HELPER void change_basis(long n, real *a, const real *v, real *work) {
  EACH(j, 0, n) EACH(i, 0, j) ENTRY(a, i, j) = ENTRY(a, j, i);
  EACH(pass, 0, 2) {
    EACH(j, 0, n) EACH(i, 0, n) {
      real sum = 0;
      EACH(k, 0, n) sum += ENTRY(a, k, i) * ENTRY(v, k, j);
      ENTRY(work, i, j) = sum;
    }
    EACH(i, 0, n * n) a[i] = work[i];
  }
}

HELPER void rotate(long n, real *p, real *q, long stride, real cosine, real sine) {
  EACH(i, 0, n) {
    real first = p[i * stride], second = q[i * stride];
    p[i * stride] = cosine * first - sine * second, q[i * stride] = sine * first + cosine * second;
  }
}

/* `b` is diagonal in value, so Jacobi's rotations have the angle 0 and move only derivatives. Each sweep doubles the
 * order to which those are right, or adds one if some eigenvalues are closer than `noise`. Those have no smooth vectors,
 * nor second derivatives, and steep terms say so. */
HELPER void diagonalise(long n, real *b, real *v, real noise) {
  EACH(sweep, 0, 3) EACH(q, 0, n) EACH(p, 0, q) {
    real gap = ENTRY(b, q, q) - ENTRY(b, p, p);
    if (fabs(ad_stop(gap)) <= noise) continue;
    real tangent = ENTRY(b, q, p) / gap, cosine = 1 / sqrt(1 + tangent * tangent), sine = tangent * cosine;
    rotate(n, &ENTRY(v, 0, p), &ENTRY(v, 0, q), 1, cosine, sine);
    rotate(n, &ENTRY(b, 0, p), &ENTRY(b, 0, q), 1, cosine, sine);
    rotate(n, &ENTRY(b, p, 0), &ENTRY(b, q, 0), n, cosine, sine);
  }
  EACH(q, 0, n) EACH(p, 0, n) {
    if (p == q || fabs(ad_stop(ENTRY(b, q, q) - ENTRY(b, p, p))) > noise) continue;
    EACH(i, 0, n) ENTRY(v, i, q) += sqrt(ENTRY(b, q, p));
    ENTRY(b, q, q) += pow(ENTRY(b, q, p), (real)1.5);
  }
}

/* Whether `b` is the diagonal matrix of `values`, but for `noise`. If so, it is made exactly that. */
HELPER bool settle(long n, real *b, const real *values, real noise) {
  bool is_near = true;
  EACH(j, 0, n) EACH(i, 0, n) {
    real exact = i == j ? ad_stop(values[i]) : 0;
    is_near &= fabs(ad_stop(ENTRY(b, i, j)) - exact) <= noise;
    ENTRY(b, i, j) = LIKE(exact, ENTRY(b, i, j));
  }
  return is_near;
}

HELPER bool has_zero_below_diagonal(long n, const real *a) {
  bool has_zero = false;
  EACH(j, 0, n) EACH(i, j + 1, n) has_zero |= ad_stop(ENTRY(a, i, j)) == 0;
  return has_zero;
}

/* A solver starts with its vectors and its values. Where they are not found there, the body has to do. */
void NAMED_FOR(eigenvectors, REAL)(void body(void **, void *, const void *, int), void **y, void *solver,
                                   const void *matrix, int options, long size) {
  long n = order_of(matrix, size);
  /* The values alone cost far less, and the body has their slopes for a dense matrix. */
  bool wants_vectors = options & COMPUTE_EIGENVECTORS;
  if (!is_square(matrix, size) || n < 2 || !(wants_vectors || has_zero_below_diagonal(n, entries_of(matrix, size))))
    return body(y, solver, matrix, options);
  SCRATCH(fixed);
  SCRATCH(b);
  SCRATCH(v);
  SCRATCH(work);
  EACH(i, 0, n * n) b[i] = entries_of(matrix, size)[i], fixed[i] = ad_stop(b[i]);
  for (int run = 0; run <= !wants_vectors; run++) {
    body(y, solver, size == DYNAMIC ? (void *)&(struct dynamic){fixed, n, n} : fixed,
         run ? options : (options & ~EIGENVALUES_ONLY) | COMPUTE_EIGENVECTORS);
    if (!run) EACH(i, 0, n * n) v[i] = ad_stop(entries_of(solver, size)[i]);
  }
  real *vectors = entries_of(solver, size);
  real *values = size == DYNAMIC ? entries_of((struct dynamic *)solver + 1, size) : vectors + n * n;
  change_basis(n, b, v, work);
  real noise = n * BY_TYPE(EPSILON) * fmax(fabs(ad_stop(values[0])), fabs(ad_stop(values[n - 1])));
  if (settle(n, b, values, 256 * noise)) {
    diagonalise(n, b, v, 4 * noise);
    if (wants_vectors) EACH(i, 0, n * n) is_like(&vectors[i], v[i]);
    EACH(i, 0, n) is_like(&values[i], ENTRY(b, i, i));
  } else {
    body(y, solver, matrix, options);
  }
  RELEASE(fixed);
  RELEASE(b);
  RELEASE(v);
  RELEASE(work);
}

/* A quaternion starts with its vector. */
void NAMED_FOR(angle_and_axis, REAL)(void body(void **, void *, const real *), void **y, void *rotation, const real *q) {
  if (ad_stop(q[0]) == 0 && ad_stop(q[1]) == 0 && ad_stop(q[2]) == 0)
    __adcc_tie_jumps(q[0] + (real)0.71 * q[1] + (real)0.53 * q[2], "the axis of an `AngleAxis` jumps where the rotation is 0");
  body(y, rotation, q);
}
