#include "case.h"

typedef uint64_t bits;

#ifndef __cplusplus
typedef double real;
typedef float single;
#define FORWARD(f, a, da, w, s, ds) __ad_forward(f, AD_WRT(a, da), w, AD_WRT(s, ds), n, m)
#define REVERSE(f, a, da, w, s, ds) __ad_reverse(f, AD_WRT(a, da), w, AD_WRT(s, &ds), n, m)
#define TARGET_OF(f) f
#define NEW_REALS(count) malloc(count * sizeof(real))
#define DELETE_REALS free
#endif
