// error: unknown_until_run_time\.c:9:.*constant
// error: unknown_until_run_time\.c:10:.*known at compile time
// __ad_differentiate needs both its function and its argument number when it is compiled.
#include "case.h"

double area(double r, double h) { return r * r * h; }

double chosen(double (*f)(double, double), int k) {
  double first = __ad_differentiate(area, k)(1, 2);
  return first + __ad_differentiate(f, 0)(1, 2);
}
int main(void) { return chosen(area, 0) > 0; }
