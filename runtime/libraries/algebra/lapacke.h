/* LAPACK's interface for C. Like LAPACKE itself, it copies matrices by rows into columns, and calls Fortran's routines. */
#pragma once
#include "lapack.h"

enum { BY_ROWS = 101, BY_COLUMNS };

struct staged { number *given, *start; int m, n, given_leading, leading; bool is_copy; };

HELPER struct staged stage(bool is_by_rows, const number *a, int m, int n, int la, bool is_query) {
  bool is_copy = is_by_rows && !is_query;
  number *start = is_copy ? new_part(WHOLE, m, n, rows(a, la)) : (number *)a;
  return (struct staged){(number *)a, start, m, n, la, is_by_rows ? at_least_1(m) : la, is_copy};
}

HELPER void discard(struct staged *a) {
  if (a->is_copy) free(a->start);
}

HELPER void put_back(struct staged *a) {
  if (a->is_copy) assign(WHOLE, a->m, a->n, columns(a->start, a->m), rows(a->given, a->given_leading));
  discard(a);
}

/* GIVEN and CHANGED declare a matrix `a`, whose leading dimension is `la`, and M(a) passes both on. */
#define STAGED(end, a, m, n) \
  __attribute__((cleanup(end))) struct staged staged_##a = stage(layout == BY_ROWS, a, m, n, l##a, room == -1)
#define GIVEN(a, m, n) STAGED(discard, a, m, n)
#define CHANGED(a, m, n) STAGED(put_back, a, m, n)
#define M(a) staged_##a.start, INT(staged_##a.leading)
#define MATRIX(a) number *a, long l##a
#define ROOM work, INT(room)

#define UNBRACKETED(...) __VA_ARGS__
#define IN_C(name, suffix) MODEL_OF(WITH(LAPACKE_, LETTER, name, suffix))
#define STATUS_IN_C(...)                                       \
  if (layout != BY_ROWS && layout != BY_COLUMNS) return -1;    \
  int outcome = STATUS(({ __VA_ARGS__; }));                    \
  return outcome < 0 ? outcome - 1 : outcome

/* A routine and its twin, whose name ends in `_work`. */
#define PLAIN(name, parameters, ...)                                                                                     \
  long IN_C(name, )(int layout, UNBRACKETED parameters) { const long room = 0; STATUS_IN_C(__VA_ARGS__); }               \
  long IN_C(name, _work)(int layout, UNBRACKETED parameters) { const long room = 0; STATUS_IN_C(__VA_ARGS__); }

/* One whose twin takes work space, and the parameters `more`. The models of Fortran's routines find the best size for a `room` of 0. */
#define WORKING(name, parameters, more, ...)                                                                             \
  long IN_C(name, _work)(int layout, UNBRACKETED parameters, number *work, long room UNBRACKETED more) { STATUS_IN_C(__VA_ARGS__); } \
  long IN_C(name, )(int layout, UNBRACKETED parameters) { OWN_WORK; STATUS_IN_C(__VA_ARGS__); }
#define OWN_WORK                                                       \
  __attribute__((unused)) const long room = 0, integer_room = 0;       \
  __attribute__((unused)) number work[1];                              \
  __attribute__((unused)) int integers[2];                             \
  __attribute__((unused)) real *const reals = NULL
#define INTEGERS , int *integers, long integer_room

PLAIN(gesv, (long n, long k, MATRIX(a), int *pivots, MATRIX(b)),
      CHANGED(a, n, n); CHANGED(b, n, k); NAME(gesv)(INT(n), INT(k), M(a), pivots, M(b), INFO))
PLAIN(getrf, (long m, long n, MATRIX(a), int *pivots), CHANGED(a, m, n); NAME(getrf)(INT(m), INT(n), M(a), pivots, INFO))
PLAIN(getrs, (char trans, long n, long k, MATRIX(a), int *pivots, MATRIX(b)),
      GIVEN(a, n, n); CHANGED(b, n, k); NAME(getrs)(&trans, INT(n), INT(k), M(a), pivots, M(b), INFO, L1))

#if COMPLEX
WORKING(heev, (char job, char uplo, long n, MATRIX(a), real *w), (, real *reals),
        CHANGED(a, n, n); NAME(heev)(&job, &uplo, INT(n), M(a), w, ROOM, reals, INFO, L2))
#else
WORKING(getri, (long n, MATRIX(a), int *pivots), (), CHANGED(a, n, n); NAME(getri)(INT(n), M(a), pivots, ROOM, INFO))
PLAIN(posv, (char uplo, long n, long k, MATRIX(a), MATRIX(b)),
      CHANGED(a, n, n); CHANGED(b, n, k); NAME(posv)(&uplo, INT(n), INT(k), M(a), M(b), INFO, L1))
PLAIN(potrf, (char uplo, long n, MATRIX(a)), CHANGED(a, n, n); NAME(potrf)(&uplo, INT(n), M(a), INFO, L1))
PLAIN(potri, (char uplo, long n, MATRIX(a)), CHANGED(a, n, n); NAME(potri)(&uplo, INT(n), M(a), INFO, L1))
PLAIN(potrs, (char uplo, long n, long k, MATRIX(a), MATRIX(b)),
      GIVEN(a, n, n); CHANGED(b, n, k); NAME(potrs)(&uplo, INT(n), INT(k), M(a), M(b), INFO, L1))
WORKING(sysv, (char uplo, long n, long k, MATRIX(a), int *pivots, MATRIX(b)), (),
        CHANGED(a, n, n); CHANGED(b, n, k); NAME(sysv)(&uplo, INT(n), INT(k), M(a), pivots, M(b), ROOM, INFO, L1))
WORKING(sytrf, (char uplo, long n, MATRIX(a), int *pivots), (),
        CHANGED(a, n, n); NAME(sytrf)(&uplo, INT(n), M(a), pivots, ROOM, INFO, L1))
PLAIN(sytrs, (char uplo, long n, long k, MATRIX(a), int *pivots, MATRIX(b)),
      GIVEN(a, n, n); CHANGED(b, n, k); NAME(sytrs)(&uplo, INT(n), INT(k), M(a), pivots, M(b), INFO, L1))
PLAIN(trtri, (char uplo, char diag, long n, MATRIX(a)), CHANGED(a, n, n); NAME(trtri)(&uplo, &diag, INT(n), M(a), INFO, L2))
PLAIN(trtrs, (char uplo, char trans, char diag, long n, long k, MATRIX(a), MATRIX(b)),
      GIVEN(a, n, n); CHANGED(b, n, k); NAME(trtrs)(&uplo, &trans, &diag, INT(n), INT(k), M(a), M(b), INFO, L3))

PLAIN(gtsv, (long n, long k, real *below, real *d, real *above, MATRIX(b)),
      CHANGED(b, n, k); NAME(gtsv)(INT(n), INT(k), below, d, above, M(b), INFO))
PLAIN(ptsv, (long n, long k, real *d, real *e, MATRIX(b)), CHANGED(b, n, k); NAME(ptsv)(INT(n), INT(k), d, e, M(b), INFO))
#define BAND_ROWS (2 * below + above + 1)
PLAIN(gbsv, (long n, long below, long above, long k, MATRIX(a), int *pivots, MATRIX(b)),
      CHANGED(a, BAND_ROWS, n); CHANGED(b, n, k); NAME(gbsv)(INT(n), INT(below), INT(above), INT(k), M(a), pivots, M(b), INFO))
PLAIN(gbtrf, (long m, long n, long below, long above, MATRIX(a), int *pivots),
      CHANGED(a, BAND_ROWS, n); NAME(gbtrf)(INT(m), INT(n), INT(below), INT(above), M(a), pivots, INFO))
PLAIN(gbtrs, (char trans, long n, long below, long above, long k, MATRIX(a), int *pivots, MATRIX(b)),
      GIVEN(a, BAND_ROWS, n); CHANGED(b, n, k);
      NAME(gbtrs)(&trans, INT(n), INT(below), INT(above), INT(k), M(a), pivots, M(b), INFO, L1))

WORKING(syev, (char job, char uplo, long n, MATRIX(a), real *w), (),
        CHANGED(a, n, n); NAME(syev)(&job, &uplo, INT(n), M(a), w, ROOM, INFO, L2))
WORKING(syevd, (char job, char uplo, long n, MATRIX(a), real *w), (INTEGERS),
        CHANGED(a, n, n); NAME(syevd)(&job, &uplo, INT(n), M(a), w, ROOM, integers, INT(integer_room), INFO, L2))
WORKING(syevr, (char job, char range, char uplo, long n, MATRIX(a), real from, real to, long low, long high, real tolerance,
                int *count, real *w, MATRIX(z), int *support), (INTEGERS),
        GIVEN(a, n, n); CHANGED(z, n, (job | ' ') != 'v' ? 0 : (range | ' ') == 'i' ? high - low + 1 : n);
        NAME(syevr)(&job, &range, &uplo, INT(n), M(a), &from, &to, INT(low), INT(high), &tolerance, count, w, M(z), support, ROOM,
                    integers, INT(integer_room), INFO, L3))
WORKING(sygv, (long kind, char job, char uplo, long n, MATRIX(a), MATRIX(b), real *w), (),
        CHANGED(a, n, n); CHANGED(b, n, n); NAME(sygv)(INT(kind), &job, &uplo, INT(n), M(a), M(b), w, ROOM, INFO, L2))

HELPER int vectors_for(char job, int all, int k) { return (job | ' ') == 'a' ? all : (job | ' ') == 's' ? k : 0; }
#define VECTORS(of_u, of_v) \
  CHANGED(a, m, n); CHANGED(u, m, vectors_for(of_u, m, least(m, n))); CHANGED(v, vectors_for(of_v, n, least(m, n)), n)
#define SINGULAR long m, long n, MATRIX(a), real *s, MATRIX(u), MATRIX(v)
#define GESVD VECTORS(of_u, of_v); NAME(gesvd)(&of_u, &of_v, INT(m), INT(n), M(a), s, M(u), M(v), ROOM, INFO, L2)
long IN_C(gesvd, _work)(int layout, char of_u, char of_v, SINGULAR, real *work, long room) { STATUS_IN_C(GESVD); }
long IN_C(gesvd, )(int layout, char of_u, char of_v, SINGULAR, real *unconverged) { OWN_WORK; STATUS_IN_C(GESVD); }
WORKING(gesdd, (char job, SINGULAR), (, int *integers),
        VECTORS((job | ' ') == 'o' && m < n ? 's' : job, (job | ' ') == 'o' && m >= n ? 's' : job);
        NAME(gesdd)(&job, INT(m), INT(n), M(a), s, M(u), M(v), ROOM, integers, INFO, L1))

WORKING(geqrf, (long m, long n, MATRIX(a), real *tau), (), CHANGED(a, m, n); NAME(geqrf)(INT(m), INT(n), M(a), tau, ROOM, INFO))
WORKING(orgqr, (long m, long n, long k, MATRIX(a), real *tau), (),
        CHANGED(a, m, n); NAME(orgqr)(INT(m), INT(n), INT(k), M(a), tau, ROOM, INFO))
WORKING(ormqr, (char side, char trans, long m, long n, long k, MATRIX(a), real *tau, MATRIX(c)), (),
        GIVEN(a, (side | ' ') == 'l' ? m : n, k); CHANGED(c, m, n);
        NAME(ormqr)(&side, &trans, INT(m), INT(n), INT(k), M(a), tau, M(c), ROOM, INFO, L2))
WORKING(gels, (char trans, long m, long n, long k, MATRIX(a), MATRIX(b)), (),
        CHANGED(a, m, n); CHANGED(b, most(m, n), k); NAME(gels)(&trans, INT(m), INT(n), INT(k), M(a), M(b), ROOM, INFO, L1))

PLAIN(lacpy, (char uplo, long m, long n, MATRIX(a), MATRIX(b)),
      GIVEN(a, m, n); CHANGED(b, m, n); NAME(lacpy)(&uplo, INT(m), INT(n), M(a), M(b), L1))
PLAIN(laset, (char uplo, long m, long n, real elsewhere, real on_diagonal, MATRIX(a)),
      CHANGED(a, m, n); NAME(laset)(&uplo, INT(m), INT(n), &elsewhere, &on_diagonal, M(a), L1))

real IN_C(lange, _work)(int layout, char norm, long m, long n, MATRIX(a), real *work) {
  const long room = 0;
  GIVEN(a, m, n);
  return NAME(lange)(&norm, INT(m), INT(n), M(a), work, L1);
}
real IN_C(lange, )(int layout, char norm, long m, long n, MATRIX(a)) { return IN_C(lange, _work)(layout, norm, m, n, a, la, NULL); }
#endif
