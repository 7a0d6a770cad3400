// What adcc does not have of the protocol is refused by name.
// opt: -O2
// error: refused_names.c:\d+:\d+: error: `__enzyme_fwdsplit` is not supported
// error: split mode takes the function's arguments here, then the seed
// error: `__enzyme_batch` is not supported
// error: `enzyme_width` must be a constant from 1 to 64
// error: is marked `enzyme_dupv`, which must be followed by a stride in bytes
// error: `enzyme_nofree` belongs to __enzyme_augmentfwd
// error: `enzyme_dupe` is not a marker
// error: the rule `square` takes \(a pointer\), and must take \(a pointer, a pointer\)
// error: `__enzyme_register_derivative_square` is no registration that adcc knows
// error: `enzyme_sparse_accumulate` is not supported
// error: `enzyme_shadow` is not supported
// error: `enzyme_function_like` names `mystery`, which is no math function
// error: `enzyme_function_like` names `pow`, which is no math function with the types of `lacks_exponent`
// error: `enzyme_inactive` cannot be honoured: the address of `lent` is passed on
#include <stdlib.h>

extern int enzyme_width, enzyme_dupv, enzyme_nofree, enzyme_dupe;
double __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...), __enzyme_reverse(void *, ...);
void *__enzyme_augmentfwd(void *, ...);
void __enzyme_batch(void *, ...), __enzyme_fwdsplit(void *, ...);

double square(const double *x) { return *x * *x; }
void *__enzyme_register_gradient_square[3] = {square, square, square};
void *__enzyme_register_derivative_square[3] = {square, square, square};
__attribute__((enzyme_sparse_accumulate)) void add(double *to) { ++*to; }
double dstate;
__attribute__((enzyme_shadow(dstate))) double state;
__attribute__((enzyme_function_like("mystery"))) double unknown(double x) { return x; }
__attribute__((enzyme_function_like("pow"))) double lacks_exponent(double x) { return x; }
__attribute__((enzyme_inactive)) double lent;

int main(void) {
  double x = 1, dx[2];
  add(&lent);
  __enzyme_reverse(square, &x, dx, __enzyme_augmentfwd(square, &x, dx));
  __enzyme_fwdsplit(square, &x, dx, NULL);
  __enzyme_batch(square, &x);
  __enzyme_fwddiff(square, enzyme_width, 65, &x, dx, dx + 1);
  __enzyme_fwddiff(square, enzyme_dupv, &x, dx, dx);
  __enzyme_autodiff(square, enzyme_nofree, &x, dx);
  __enzyme_autodiff(square, enzyme_dupe, &x, dx);
}
