// Checks that print an active value and exit, assert, or set errno lie on the way, and none of them fires.
#include "case.h"
#include <assert.h>
#include <errno.h>
#include <stdarg.h>

static void note(char *text, size_t size, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, size, format, arguments);
  va_end(arguments);
}

static double f(const double *x) {
  char text[40];
  assert(x[0] > 0 && isfinite(x[1]));
  errno = 0;
  double y = log(x[0]) * x[1];
  if (errno || isnan(y) || fpclassify(y) != FP_NORMAL) fprintf(stderr, "bad value %g\n", y), exit(2);
  if (x[1] > 100) __builtin_unreachable();
  note(text, sizeof text, "%.0f", 4 * x[1]);
  return y * strlen(text) * atoi(text) * (signbit(y) ? -1 : 1);
}
CASE(2, AT(0.7, -1.3))
