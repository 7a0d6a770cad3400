/* What the models of LAPACK share. They keep their own work space, so they only ever write the first element of the program's. */
#pragma once
#include "blas.h"

/* All arguments are addresses, apart from the lengths of the letters. */
#define LETTER_LENGTH ((size_t)1)
#define L1 LETTER_LENGTH
#define L2 L1, L1
#define L3 L2, L1
NOTHROW void NAME(gesv)(), NAME(getrf)(), NAME(getrs)();
#if COMPLEX
NOTHROW void NAME(heev)(), NAME(heevd)();
#else
NOTHROW void NAME(getri)(), NAME(posv)(), NAME(potrf)(), NAME(potri)(), NAME(potrs)(), NAME(sysv)(), NAME(sytrf)(),
    NAME(sytrs)(), NAME(trtri)(), NAME(trtrs)(), NAME(gtsv)(), NAME(ptsv)(), NAME(gbsv)(), NAME(gbtrf)(), NAME(gbtrs)(),
    NAME(syev)(), NAME(syevd)(), NAME(syevr)(), NAME(sygst)(), NAME(sygv)(), NAME(gesvd)(), NAME(gesdd)(), NAME(geqrf)(),
    NAME(orgqr)(), NAME(ormqr)(), NAME(gels)(), NAME(lacpy)(), NAME(laset)();
NOTHROW real NAME(lange)();
#endif

/* Integers in the library's width. */
HELPER int get(const int *integers, long i) { return integers[i * WORDS]; }
HELPER void put(int *integers, long i, int value) {
  integers[i * WORDS + WORDS - 1] = -(value < 0);
  integers[i * WORDS] = value;
}
#define PIVOTS(p, count) AD_OUT(p, most(count, 0) * WORDS)

/* The status of a call whose arguments include INFO. */
#define STATUS(call) ({ long status = 0; call; (int)status; })
#define INFO (int *)&status

/* Applies a rule whose last parameter is a plain `int *info`. Its value is that status, which also goes to the program. */
#define APPLY(name, ...)                                                                   \
  ({                                                                                       \
    int outcome;                                                                           \
    ad_apply(name, name##_forward, name##_reverse, __VA_ARGS__, AD_OUT(&outcome, 1));      \
    put(info, 0, outcome), outcome;                                                        \
  })

/* Begins a model with a query, so that the library checks the arguments. The call passes ASKED, and no arrays. */
#define QUERY(call)                                        \
  number best = 1;                                         \
  call;                                                    \
  if (*info) return;                                       \
  work[0] = best;                                          \
  if (*room == -1) return
#define ASKED &best, INT(-1)

/* In the primal of a rule: the status of a call that passes WORK, with `room` elements, or if that is 0 the best number. */
#define WITH_WORK(room, call)                                                                         \
  ({                                                                                                  \
    number best = 1, *work = &best;                                                                   \
    long size = room ?: -1;                                                                           \
    if (size < 0) STATUS(call), size = __real__ best * (1 + 2 * (double)EPSILON) + 1;                 \
    work = zeroed(size, sizeof(number));                                                              \
    int outcome = STATUS(call);                                                                       \
    free(work), outcome;                                                                              \
  })
#define WORK work, INT(size)

/* Factors that are not smooth have the derivative NaN. A seed of 0 stays 0, so that a program may try a factorisation and
 * then do without it. */
static void spoil(bool are_seeds, int part, int m, int n, number *d, int leading) {
  EACH_ENTRY(part, m, n)
    if (ENTRY(d, leading, i, j) || !are_seeds) ENTRY(d, leading, i, j) = __builtin_nan("");
}

/* Exchanges the rows of a view as the pivots say. */
HELPER void permute(bool is_undone, int swaps, const int *pivots, int n, struct view a) {
  long words = WORDS;
  EACH(j, 0, n) EACH(step, 0, swaps) {
    long i = is_undone ? swaps - 1 - step : step;
    exchange(at(a, i, j), at(a, pivots[i * words] - 1, j));
  }
}
