/* Models of the C library's functions that move data or return reals through pointers. */
#define _GNU_SOURCE
#include "model.h"

#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MATH(real, f, _)                                                            \
  void MODEL(sincos##f)(real x, real *sine, real *cosine) {                         \
    *sine = sin##f(x), *cosine = cos##f(x);                                         \
  }                                                                                 \
  real MODEL(modf##f)(real x, real *whole) {                                        \
    real part, fraction = modf##f(x, &part);                                        \
    *whole = part;                                                                  \
    return LIKE(fraction, x);                                                       \
  }                                                                                 \
  real MODEL(frexp##f)(real x, int *exponent) {                                     \
    real fraction = frexp##f(x, exponent);                                          \
    return LIKE(fraction, __builtin_ldexp##f(x, -*exponent));                       \
  }                                                                                 \
  real MODEL(lgamma##f##_r)(real x, int *sign) {                                    \
    return LIKE(lgamma##f##_r(x, sign), lgamma##f(x));                              \
  }                                                                                 \
  real MODEL(remquo##f)(real a, real b, int *quotient) {                            \
    real rest = remquo##f(a, b, quotient);                                          \
    return LIKE(rest, a - b * round##f((a - rest) / b));                            \
  }
EACH_PRECISION(MATH)

void *MODEL(memcpy)(void *to, const void *from, size_t n) { return __builtin_memcpy(to, from, n); }
void *MODEL(memmove)(void *to, const void *from, size_t n) { return __builtin_memmove(to, from, n); }
void *MODEL(memset)(void *to, int byte, size_t n) { return __builtin_memset(to, byte, n); }
void *MODEL(mempcpy)(void *to, const void *from, size_t n) { return (char *)__builtin_memcpy(to, from, n) + n; }
void *MODEL(memchr)(const void *start, int byte, size_t n) {
  const char *found = memchr(start, byte, n);
  return found ? (char *)start + (found - (const char *)start) : NULL;
}
char *MODEL(strncpy)(char *to, const char *from, size_t n) { return strncpy(to, from, n), __adcc_forget(to, n), to; }
void MODEL(bcopy)(const void *from, void *to, size_t n) { __builtin_memmove(to, from, n); }
void MODEL(bzero)(void *to, size_t n) { __builtin_memset(to, 0, n); }

void MODEL(explicit_bzero)(void *to, size_t n) { __builtin_memset(to, 0, n); }

/* What _FORTIFY_SOURCE calls in place of a function that may write `bytes` to a buffer with `room` for them. */
_Noreturn void __chk_fail(void);
#define FORTIFIED(type, name, parameters, bytes, call) \
  type MODEL(__##name##_chk) parameters {              \
    if ((bytes) > room) __chk_fail();                  \
    return call;                                       \
  }
FORTIFIED(void *, memcpy, (void *to, const void *from, size_t n, size_t room), n, memcpy(to, from, n))
FORTIFIED(void *, memmove, (void *to, const void *from, size_t n, size_t room), n, memmove(to, from, n))
FORTIFIED(void *, mempcpy, (void *to, const void *from, size_t n, size_t room), n, mempcpy(to, from, n))
FORTIFIED(void *, memset, (void *to, int byte, size_t n, size_t room), n, memset(to, byte, n))
/* The name alone could mean the header's inline function, which calls this one. */
FORTIFIED(void, explicit_bzero, (void *to, size_t n, size_t room), n, MODEL(explicit_bzero)(to, n))
FORTIFIED(char *, strncpy, (char *to, const char *from, size_t n, size_t room), n, strncpy(to, from, n))
FORTIFIED(char *, fgets, (char *to, size_t room, int n, FILE *file), (size_t)(n > 0 ? n : 0), fgets(to, n, file))
FORTIFIED(size_t, fread, (void *to, size_t room, size_t size, size_t n, FILE *file), (unsigned __int128)size * n, fread(to, size, n, file))
FORTIFIED(ssize_t, read, (int file, void *to, size_t n, size_t room), n, read(file, to, n))

void *MODEL(realloc)(void *old, size_t size) {
  void *fresh = old && !size ? NULL : malloc(size);
  if (old && fresh) {
    size_t held = malloc_usable_size(old);
    __builtin_memcpy(fresh, old, held < size ? held : size);
  }
  if (fresh || !size) free(old);
  return fresh;
}

void *MODEL(reallocarray)(void *old, size_t count, size_t size) {
  return __builtin_mul_overflow(count, size, &size) ? NULL : MODEL(realloc)(old, size);
}

int MODEL(posix_memalign)(void **result, size_t alignment, size_t size) {
  enum { INVALID = 22, NO_MEMORY = 12 };
  if (alignment < sizeof(void *) || alignment & (alignment - 1)) return INVALID;
  void *block = memalign(alignment, size);
  if (!block) return NO_MEMORY;
  *result = block;
  return 0;
}

size_t MODEL(fread)(void *to, size_t size, size_t count, FILE *file) {
  size_t got = fread(to, size, count, file);
  __adcc_forget(to, got * size);
  return got;
}

ssize_t MODEL(read)(int file, void *to, size_t size) {
  ssize_t got = read(file, to, size);
  __adcc_forget(to, got > 0 ? got : 0);
  return got;
}

typedef int comparison(const void *, const void *);
typedef int comparison_with(const void *, const void *, void *);

/* A stable merge sort, like glibc's. Sorting indices lets each element move only twice. */
void MODEL(qsort_r)(void *base, size_t count, size_t size, comparison_with *compare, void *argument) {
  if (count < 2) return;
  char *items = base, *copy = malloc(count * size);
  size_t *both = malloc(2 * count * sizeof *both), *order = both, *merged = both + count;
  if (!copy || !both) abort();
  for (size_t i = 0; i < count; i++) order[i] = i;
  for (size_t run = 1; run < count; run *= 2) {
    for (size_t start = 0; start < count; start += 2 * run) {
      size_t middle = start + run < count ? start + run : count, end = middle + run < count ? middle + run : count;
      for (size_t left = start, right = middle, out = start; out < end; out++) {
        int take_left = right == end ||
                        (left < middle && compare(items + order[left] * size, items + order[right] * size, argument) <= 0);
        merged[out] = order[take_left ? left++ : right++];
      }
    }
    size_t *sorted = merged;
    merged = order, order = sorted;
  }
  for (size_t i = 0; i < count; i++) __builtin_memcpy(copy + i * size, items + order[i] * size, size);
  __builtin_memcpy(items, copy, count * size);
  free(copy), free(both);
}

static int without_argument(const void *a, const void *b, void *compare) { return ((comparison *)compare)(a, b); }

void MODEL(qsort)(void *base, size_t count, size_t size, comparison *compare) {
  MODEL(qsort_r)(base, count, size, without_argument, (void *)compare);
}

void *MODEL(bsearch)(const void *key, const void *base, size_t count, size_t size, comparison *compare) {
  for (size_t low = 0, high = count; low < high;) {
    size_t middle = (low + high) / 2;
    char *item = (char *)base + middle * size;
    int side = compare(key, item);
    if (side == 0) return item;
    if (side < 0) high = middle;
    else low = middle + 1;
  }
  return NULL;
}
