// opt: -O2
typedef long double real;
enum { DIGITS = __LDBL_MANT_DIG__, GREATEST = 16384 };
#define M(name) name##l
#include "slopes_over_range.h"
