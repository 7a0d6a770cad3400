// run-error: pointer_from_dlsym\.c:9:
// run-error: no derivative
// The callee is found by name at run time, so no body was ever seen.
#include "case.h"
#include <dlfcn.h>

static double (*loaded)(double);

static double f(double x) { return loaded(x) * x; }

int main(void) {
  loaded = (double (*)(double))dlsym(dlopen("libm.so.6", RTLD_NOW), "cbrt");
  printf("%g\n", __ad_forward(f, AD_WRT(8.0, 1.0)));
}
