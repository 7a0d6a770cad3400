// The C library calls the closure, which it finds through a variable of the thread.
// error: `pthread_once` may use the active variable
// opt: -O2
#include "case.h"
#include <mutex>

static double f(const double *x) {
  static std::once_flag flag;
  double square = 0;
  std::call_once(flag, [&] { square = x[0] * x[0]; });
  return square;
}
CASE(1, AT(3))
