// Arguments and results that do not match the function are errors, never guesses.
// opt: -O0
// error: refused_arguments.c:\d+:\d+: error: this request has too few arguments for `read_one`
// error: too many arguments for `area`
// error: argument 0 of `halve` is `float`, but is given `double`
// error: argument 1 of `area` is `double`, but is given an integer
// error: argument 0 of `read_one` is marked `enzyme_out`, but is no real number
// error: argument 0 of `area` is marked `enzyme_out`, which forward mode does not have
// error: argument 0 of `area` is a real number passed by value, so in reverse mode
// error: argument 0 of `read_one` lacks a value or a shadow where `enzyme_const` stands
// error: argument 0 of `of_two` is half of a struct
// error: argument 0 of `of_three` has its shadow passed by value
// error: `spread` has no seeds for a struct
// error: yields \{`double`, `double`\}, but is declared to return \{`double`, `double`, `double`\}
// error: must be a function that is known at compile time
// processor: x86_64
extern int enzyme_const, enzyme_dup, enzyme_out;
typedef struct { double a, b; } two;
typedef struct { double a, b, c; } three;
double __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...);
three __enzyme_autodiff_three(void *, ...);

double area(double x, double y) { return x * y; }
double read_one(const double *x) { return *x; }
float halve(float x) { return x / 2; }
double of_two(two p) { return p.a * p.b; }
double of_three(three p) { return p.a * p.c; }
three spread(double x) { return (three){x, x, x}; }
double slope_of(double (*f)(double)) { return __enzyme_autodiff(f, 1.0); }

int main(void) {
  double x = 1;
  __enzyme_autodiff(read_one, &x);
  __enzyme_autodiff(area, x, x, x);
  __enzyme_autodiff(halve, 1.0f);
  __enzyme_autodiff(area, x, 0);
  __enzyme_autodiff(read_one, enzyme_out, &x);
  __enzyme_fwddiff(area, enzyme_out, x, x, x);
  __enzyme_autodiff(area, enzyme_dup, x, x, x);
  __enzyme_autodiff(read_one, &x, &enzyme_const);
  __enzyme_fwddiff(of_two, (two){1, 2}, (two){1, 0});
  __enzyme_autodiff(of_three, (three){1, 2, 3}, (three){0, 0, 0});
  __enzyme_autodiff(spread, x);
  __enzyme_autodiff_three(area, x, x);
}
