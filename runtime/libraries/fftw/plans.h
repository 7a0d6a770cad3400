/* What a plan of FFTW computes. Its interface cannot be asked, and the plan may have been made anywhere, so this reads the
 * plan itself. All releases of FFTW 3.3 lay out its beginning alike. */
#pragma once
#include "../../../c-headers/adcc/rules.h"
#include "../library.h"

#include <stdint.h>

#if SINGLE
typedef float real;
#define NAME(name) fftwf_##name
#define LEGACY(name) sfftw_##name##_
#else
typedef double real;
#define NAME(name) fftw_##name
#define LEGACY(name) dfftw_##name##_
#endif

struct dimension { long n, in, out; };
struct tensor { int rank; struct dimension all[]; };

enum { COMPLEX_PROBLEM = 1, REAL_PROBLEM, HALF_PROBLEM };
struct problem {
  const int *kind;
  const struct tensor *transformed, *repeated;
  union {
    struct { char *in[2], *out[2]; } of_complex; /* a backward plan has the imaginary parts first */
    struct { char *in, *out; int kinds[]; } of_reals;
    struct { char *even, *odd, *half[2]; int kind; } of_half;
    char *arrays[4];
  };
};
struct plan { void *steps; struct problem *problem; };

extern const char NAME(version)[];

enum shape { COMPLEX_FORWARD, COMPLEX_BACKWARD, TO_HALF, FROM_HALF, REAL_TO_REAL };
enum kind { R2HC, HC2R, DHT, REDFT00, REDFT01, REDFT10, REDFT11, RODFT00, RODFT01, RODFT10, RODFT11, REPEATED };
enum { MOST_DIMENSIONS = 12 };

/* The repetitions come first. Strides count reals, and the last dimension of a half spectrum has its real side's length. */
struct transform {
  enum shape shape;
  int count, repeated;
  enum kind kinds[MOST_DIMENSIONS];
  struct dimension all[MOST_DIMENSIONS];
};

/* The lowest bits of an address may say how it is aligned. */
HELPER real *untagged(char *array) { return (real *)(array - ((uintptr_t)array & 3)); }

/* Says whether adcc can differentiate the plan. A transform of no elements has the count 0. */
static bool read_plan(long address, int *words) {
  struct transform *t = (struct transform *)words;
  if (strncmp(NAME(version), "fftw-3.3", 8)) return false;
  const struct problem *p = ((const struct plan *)address)->problem;
  *t = (struct transform){0};
  if (*p->kind < COMPLEX_PROBLEM || *p->kind > HALF_PROBLEM) return false;
  if (p->repeated->rank == __INT_MAX__) return true;
  if (p->repeated->rank + p->transformed->rank >= MOST_DIMENSIONS) return false;
  for (int i = 0; i < p->repeated->rank; i++) t->kinds[t->count] = REPEATED, t->all[t->count++] = p->repeated->all[i];
  t->repeated = t->count;
  for (int i = 0; i < p->transformed->rank; i++) {
    /* FFTW's own numbers have four kinds each for R2HC and HC2R. */
    int kind = *p->kind == REAL_PROBLEM ? p->of_reals.kinds[i] : 0;
    t->kinds[t->count] = kind < 8 ? kind / 4 : kind - 6, t->all[t->count++] = p->transformed->all[i];
  }
  if (!p->transformed->rank) t->all[t->count++] = (struct dimension){1, 2, 2};
  if (*p->kind == REAL_PROBLEM) return t->shape = REAL_TO_REAL, true;
  long apart = untagged(p->arrays[3]) - untagged(p->arrays[2]), first_apart = untagged(p->arrays[1]) - untagged(p->arrays[0]);
  if (*p->kind == COMPLEX_PROBLEM) return t->shape = apart > 0 ? COMPLEX_FORWARD : COMPLEX_BACKWARD, labs(apart) == 1 && first_apart == apart;
  t->shape = p->of_half.kind ? FROM_HALF : TO_HALF;
  *(t->shape == TO_HALF ? &t->all[t->count - 1].in : &t->all[t->count - 1].out) /= 2;
  return apart == 1;
}

#define READ_PLAN(plan, t) ad_apply(read_plan, 0, 0, (long)(plan), AD_OUT((int *)(t), sizeof *(t) / sizeof(int)))

/* Which of a problem's arrays starts the input, or the output. */
HELPER int index_of(enum shape shape, bool is_output) {
  return shape == REAL_TO_REAL ? is_output : shape == FROM_HALF ? 2 * !is_output : 2 * is_output + (shape == COMPLEX_BACKWARD);
}

HELPER bool is_complex(enum shape shape, bool is_output) { return shape < TO_HALF || shape == (is_output ? TO_HALF : FROM_HALF); }

/* How many elements one side has along a dimension. */
HELPER long length(const struct transform *t, bool is_output, int i) {
  bool is_half = i == t->count - 1 && t->shape == (is_output ? TO_HALF : FROM_HALF);
  return is_half ? t->all[i].n / 2 + 1 : t->all[i].n;
}

HELPER long stride(const struct transform *t, bool is_output, int i) { return is_output ? t->all[i].out : t->all[i].in; }

/* The reals of one side that lie before its first element, or from there on. */
HELPER long extent(const struct transform *t, bool is_output, bool is_before) {
  long reals = is_before ? 0 : 1 + is_complex(t->shape, is_output);
  for (int i = 0; i < t->count; i++)
    if ((stride(t, is_output, i) < 0) == is_before) reals += (length(t, is_output, i) - 1) * labs(stride(t, is_output, i));
  return reals;
}
