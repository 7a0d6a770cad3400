#include "case.h"

typedef double real;
typedef float single;
typedef uint64_t bits;
#define FORWARD(f, a, da, w, s, ds) __ad_forward(f, AD_WRT(a, da), w, AD_WRT(s, ds), n, m)
#define REVERSE(f, a, da, w, s, ds) __ad_reverse(f, AD_WRT(a, da), w, AD_WRT(s, &ds), n, m)
