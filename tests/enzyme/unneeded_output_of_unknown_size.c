// A null output needs memory to be written to, and here nothing shows how much.
// opt: -O2
// run-error: unknown_size.c:\d+:\d+: error: argument 1 of `square` is null, and its size is not known
extern int enzyme_dupnoneed;
void __enzyme_autodiff(void *, ...);

static void square(double *x, double *y) { *y = *x * *x; }
void gradient(double *x, double *dx, double *seed) { __enzyme_autodiff((void *)square, x, dx, enzyme_dupnoneed, (double *)0, seed); }

int main(void) { gradient(&(double){2}, &(double){0}, &(double){1}); }
