// opt: -O1
#include "case.h"
typedef __float128 real;
enum { DIGITS = 113, GREATEST = 16384 };
#define M(name) name##f128
#include "slopes_over_range.h"
