// opt: -O0 -O2
typedef double real;
enum { DIGITS = 53, GREATEST = 1024 };
#define M(name) name
#include "slopes_over_range.h"
