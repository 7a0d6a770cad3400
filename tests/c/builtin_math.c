// Clang's element-wise and reducing builtins on vectors, with lanes chosen at run time.
#include "case.h"

typedef double four __attribute__((ext_vector_type(4)));

static double f(const double *x) {
  four v = {x[0], x[1], x[2], 0.5}, w = __builtin_elementwise_sin(v.wzyx) * __builtin_elementwise_abs(v);
  int lane = x[0] > 0 ? 2 : 1;
  w[lane] *= v[lane - 1];
  w = v > w ? __builtin_elementwise_max(v * v, w) : __builtin_elementwise_exp(w);
  w.xy = w.yx * __builtin_elementwise_copysign(v.zw, v.xy);
  return __builtin_reduce_max(w) + w.x * w.y + w[lane] + __builtin_powi(x[1], lane + 1);
}
CASE(3, AT(0.7, -1.3, 0.4))
