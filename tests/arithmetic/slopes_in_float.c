// opt: -O0 -O2
typedef float real;
enum { DIGITS = 24, GREATEST = 128 };
#define M(name) name##f
#include "slopes_over_range.h"
