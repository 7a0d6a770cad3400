// The address of a marker that is chosen at run time must not be taken for an argument.
// opt: -O2
// error: cannot follow `enzyme_const`
extern int enzyme_const, enzyme_dup;
double __enzyme_autodiff(void *, ...);
static double read_one(const double *x) { return *x; }

int main(int argc, char **argv) {
  double x = 1;
  __enzyme_autodiff(read_one, argc > 1 ? &enzyme_const : &enzyme_dup, &x);
}
