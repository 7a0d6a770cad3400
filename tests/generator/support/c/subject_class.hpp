// In C++ a number is a class. Its destructor and its exceptions give the program temporaries in memory, and paths
// that unwind.
#ifdef __cplusplus
static int destroyed;
struct real {
  double value;
  real() = default;
  constexpr real(double value) : value(value) {}
  ~real() { destroyed++; }
};
struct single {
  float value;
  single() = default;
  single(real wide) : value(wide.value) {}
  single(double wide) : value(wide) {}
  operator real() const { return value; }
};
static real operator-(const real &a) { return -a.value; }
static bool operator<(const real &a, const real &b) { return a.value < b.value; }
static bool operator>(const real &a, const real &b) { return b < a; }
static bool operator==(const real &a, const real &b) { return a.value == b.value; }
static bool operator!=(const real &a, const real &b) { return !(a == b); }
static double checked(double value) { return value == value ? value : throw value; }
#define OPERATOR(op)                                                                   \
  static real operator op(const real &a, const real &b) { return a.value op b.value; } \
  template <class Number> static void operator op##=(Number &a, const real &b) { a = real(a) op b; }
#define UNARY(f) static real f(const real &a) { return f(checked(a.value)); }
#define BINARY(f) static real f(real a, real b) { return f(a.value, b.value); }
OPERATOR(+) OPERATOR(-) OPERATOR(*) OPERATOR(/) BINARY(pow) BINARY(fmax) BINARY(fmin) BINARY(copysign)
UNARY(sin) UNARY(cos) UNARY(tanh) UNARY(atan) UNARY(exp) UNARY(log) UNARY(sqrt) UNARY(fabs) UNARY(floor) UNARY(ad_stop)
static void expect(const char *where, const char *what, real got, double want, double tolerance) {
  expect(where, what, got.value, want, tolerance);
}

template <auto f> static double inner(real *a, real *w, double s, int n, int m) { return f(a, w, s, n, m).value; }
template <auto f> static double outer(real *a, real *b, real *c, real *w, double s, int n, int m, int steps) {
  return f(a, b, c, w, s, n, m, steps).value;
}
#define restrict __restrict
#define NEW_REALS(count) new real[count]
#define DELETE_REALS(array) delete[] array
#define FORWARD(f, a, da, w, s, ds) \
  real(__ad_forward(inner<f>, AD_WRT(a, da), w, AD_WRT(real(s).value, real(ds).value), n, m))
#define REVERSE(f, a, da, w, s, ds) \
  real(__ad_reverse(inner<f>, AD_WRT(a, da), w, AD_WRT(real(s).value, &ds.value), n, m))
#define TARGET_OF(f) outer<f>
#endif
