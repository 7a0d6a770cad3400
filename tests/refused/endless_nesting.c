// error: endless_nesting\.c:6:
// error: nest
// A function requests its own derivative, to a depth that only the run knows.
#include "case.h"

static double nth(double x, int n) { return n ? __ad_forward(nth, AD_WRT(x, 1.0), n - 1) : sin(x); }

int main(int count, char **words) { return nth(1, count) > 0; }
