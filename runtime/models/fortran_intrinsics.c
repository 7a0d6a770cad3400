/* Models of Fortran's intrinsics that rearrange or reduce arrays, and of the statements that produce constants. */
#include "derived_types.h"

#include <float.h>
#include <math.h>

HELPER void start_result(descriptor *result, const descriptor *like, int rank) {
  establish(result, rank, like->extra & HAS_ADDENDUM);
  take_type(result, like);
}

HELPER void set_extent(descriptor *result, int k, int64_t extent) { set_bounds(&result->dim[k], 1, extent); }

/* Allocates the result, and gives its element `i` the value at an address. */
#define PRODUCE(result, address)                                                    \
  do {                                                                              \
    int64_t bytes = result->bytes, count = element_count(result);                   \
    char *block = result->base = new_block(set_strides(result));                    \
    for (int64_t i = 0; i < count; i++) move_element(result, block + i * bytes, (address));    \
    clone_all(derived_type_of(result), block, count);                               \
  } while (0)

/* The number of elements in the dimensions before one, which counts from 1. */
HELPER int64_t span_before(const descriptor *d, int dim) {
  int64_t span = 1;
  EACH_DIMENSION(k, dim - 1, span *= d->dim[k].extent);
  return span;
}

HELPER void take_shape(descriptor *result, const descriptor *source) {
  start_result(result, source, source->rank);
  EACH_DIMENSION(k, source->rank, set_extent(result, k, source->dim[k].extent));
}

HELPER bool is_selected(const descriptor *mask, int64_t i) { return !mask || integer_at(mask, i); }

void FORTRAN(Transpose)(descriptor *result, const descriptor *matrix, SOURCE) {
  int64_t rows = matrix->dim[1].extent;
  start_result(result, matrix, 2);
  set_extent(result, 0, rows), set_extent(result, 1, matrix->dim[0].extent);
  PRODUCE(result, matrix->base + i / rows * matrix->dim[0].stride + i % rows * matrix->dim[1].stride);
}

HELPER char *reshaped(const descriptor *result, int64_t i, const descriptor *source, const descriptor *pad, const descriptor *order) {
  int64_t number = order ? 0 : i, count = element_count(source);
  for (int k = order ? result->rank : 0; k-- > 0;) {
    int dim = integer_at(order, k);
    number = number * result->dim[dim - 1].extent + i / span_before(result, dim) % result->dim[dim - 1].extent;
  }
  return !pad || number < count ? element(source, number) : element(pad, (number - count) % element_count(pad));
}

void FORTRAN(Reshape)(descriptor *result, const descriptor *source, const descriptor *shape, const descriptor *pad,
                      const descriptor *order, SOURCE) {
  start_result(result, source, shape->dim[0].extent);
  EACH_DIMENSION(k, shape->dim[0].extent, set_extent(result, k, integer_at(shape, k)));
  require(element_count(result) <= element_count(source) || (pad && element_count(pad)), "RESHAPE has too few elements", file, line);
  PRODUCE(result, reshaped(result, i, source, pad, order));
}

void FORTRAN(Spread)(descriptor *result, const descriptor *source, int dim, int64_t copies, SOURCE) {
  int64_t span = span_before(source, dim);
  start_result(result, source, source->rank + 1);
  EACH_DIMENSION(k, source->rank, set_extent(result, k + (k >= dim - 1), source->dim[k].extent));
  set_extent(result, dim - 1, copies);
  PRODUCE(result, element(source, i % span + i / span / copies * span));
}

/* `shifts` is null for a vector, which moves by `shift`. */
HELPER const char *shifted(const descriptor *source, int64_t i, int dim, const descriptor *shifts, int64_t shift,
                           bool is_circular, const descriptor *boundary, const char *blank) {
  int64_t span = span_before(source, dim), extent = source->dim[dim - 1].extent, at = i / span % extent;
  int64_t line = i % span + i / span / extent * span, from = at + (shifts ? integer_at(shifts, line) : shift);
  if (is_circular) from = (from % extent + extent) % extent;
  else if (from < 0 || from >= extent) return boundary ? element(boundary, line) : blank;
  return element(source, i + (from - at) * span);
}

HELPER void shift_array(descriptor *result, const descriptor *source, int dim, const descriptor *shifts, int64_t shift,
                        bool is_circular, const descriptor *boundary) {
  char *blank = is_circular ? NULL : new_block(source->bytes);
  if (blank) pad(source, blank, source->bytes);
  take_shape(result, source);
  PRODUCE(result, shifted(source, i, dim, shifts, shift, is_circular, boundary, blank));
  if (blank) free(blank);
}

void FORTRAN(Cshift)(descriptor *result, const descriptor *source, const descriptor *shifts, int dim, SOURCE) {
  shift_array(result, source, dim, shifts, 0, true, NULL);
}

void FORTRAN(CshiftVector)(descriptor *result, const descriptor *source, int64_t shift, SOURCE) {
  shift_array(result, source, 1, NULL, shift, true, NULL);
}

void FORTRAN(Eoshift)(descriptor *result, const descriptor *source, const descriptor *shifts, const descriptor *boundary, int dim, SOURCE) {
  shift_array(result, source, dim, shifts, 0, false, boundary);
}

void FORTRAN(EoshiftVector)(descriptor *result, const descriptor *source, int64_t shift, const descriptor *boundary, SOURCE) {
  shift_array(result, source, 1, NULL, shift, false, boundary);
}

HELPER int64_t next_selected(const descriptor *mask, int64_t *next) {
  while (!is_selected(mask, *next)) ++*next;
  return (*next)++;
}

void FORTRAN(Pack)(descriptor *result, const descriptor *source, const descriptor *mask, const descriptor *vector, SOURCE) {
  int64_t selected = 0, next = 0;
  for (int64_t i = 0, n = element_count(source); i < n; i++) selected += is_selected(mask, i);
  start_result(result, source, 1);
  set_extent(result, 0, vector ? vector->dim[0].extent : selected);
  PRODUCE(result, vector && i >= selected ? element(vector, i) : element(source, next_selected(mask, &next)));
}

void FORTRAN(Unpack)(descriptor *result, const descriptor *vector, const descriptor *mask, const descriptor *field, SOURCE) {
  int64_t next = 0;
  start_result(result, vector, mask->rank);
  EACH_DIMENSION(k, mask->rank, set_extent(result, k, mask->dim[k].extent));
  PRODUCE(result, is_selected(mask, i) ? element(vector, next++) : element(field, i));
}

HELPER void transfer(descriptor *result, const descriptor *source, const descriptor *mold, int rank, int64_t size) {
  int64_t given = element_count(source) * source->bytes;
  start_result(result, mold, rank);
  if (rank) set_extent(result, 0, size >= 0 ? size : mold->bytes ? (given + mold->bytes - 1) / mold->bytes : 0);
  int64_t bytes = set_strides(result);
  gather(result->base = new_block(bytes > given ? bytes : given), source);
}

void FORTRAN(Transfer)(descriptor *result, const descriptor *source, const descriptor *mold, SOURCE) {
  transfer(result, source, mold, mold->rank > 0, -1);
}

void FORTRAN(TransferSize)(descriptor *result, const descriptor *source, const descriptor *mold, SOURCE, int64_t size) {
  transfer(result, source, mold, 1, size > 0 ? size : 0);
}

/* The elements that one value of a reduction combines. */
typedef struct {
  int64_t first, step, count;
} run;

#define RUN const descriptor *array, const descriptor *mask, run along
#define EACH_SELECTED(T, ...)                                                     \
  for (int64_t j = 0; j < along.count; j++)                                       \
    if (is_selected(mask, along.first + j * along.step)) {                        \
      T x = *(T *)element(array, along.first + j * along.step);                   \
      __VA_ARGS__;                                                                \
    }
#define WHOLE(array) (run){0, 1, element_count(array)}

typedef float _Complex complex4;
typedef double _Complex complex8;

/* Like the runtime, these add in double precision. Sums are compensated, which has no part in their derivative. */
HELPER void accumulate(double *sum, double *compensated, double *lost, double x) {
  double corrected = LIKE(x, 0) - *lost, next = *compensated + corrected;
  *lost = isfinite(next) ? (next - *compensated) - corrected : 0, *compensated = next, *sum += x;
}

#define REAL_REDUCTIONS(T)                                                                            \
  HELPER T sum_##T(RUN) {                                                                             \
    double sum = 0, compensated = 0, lost = 0;                                                        \
    EACH_SELECTED(T, accumulate(&sum, &compensated, &lost, x))                                        \
    return LIKE(compensated, sum);                                                                    \
  }                                                                                                   \
  /* Scaled by a constant, so that the squares neither overflow nor vanish. */                        \
  HELPER T norm_##T(RUN) {                                                                            \
    double scale = 0, sum = 0;                                                                        \
    EACH_SELECTED(T, scale = fmax(scale, fabs(LIKE((double)x, 0))))                                   \
    if (scale == 0 || isinf(scale)) scale = 1;                                                        \
    EACH_SELECTED(T, sum += (x / scale) * (x / scale))                                                \
    return scale * sqrt(sum);                                                                         \
  }

#define EXTREME(name, T, none, beats)                                                  \
  HELPER T name##_##T(RUN) {                                                           \
    T best = none;                                                                     \
    bool is_first = true;                                                              \
    EACH_SELECTED(T, best = is_first || best != best || x beats best ? x : best, is_first = false) \
    return best;                                                                       \
  }
#define EXTREMES(T, least, most) EXTREME(maxval, T, least, >) EXTREME(minval, T, most, <)

#define FOLD(name, T, Wide, start, operator) \
  HELPER T name##_##T(RUN) {                 \
    Wide total = start;                      \
    EACH_SELECTED(T, total operator x)       \
    return total;                            \
  }

REAL_REDUCTIONS(float) REAL_REDUCTIONS(double)
EXTREMES(float, -FLT_MAX, FLT_MAX) EXTREMES(double, -DBL_MAX, DBL_MAX)
EXTREMES(int32_t, INT32_MIN, INT32_MAX) EXTREMES(int64_t, INT64_MIN, INT64_MAX)
FOLD(sum, int32_t, int32_t, 0, +=) FOLD(sum, int64_t, int64_t, 0, +=)
FOLD(sum, complex4, complex8, 0, +=) FOLD(sum, complex8, complex8, 0, +=)
FOLD(product, float, double, 1, *=) FOLD(product, double, double, 1, *=)
FOLD(product, int32_t, int32_t, 1, *=) FOLD(product, int64_t, int64_t, 1, *=)
FOLD(product, complex4, complex8, 1, *=) FOLD(product, complex8, complex8, 1, *=)

#define TOTAL(Name, name, T) \
  T FORTRAN(Name)(const descriptor *array, SOURCE, int dim UNUSED, const descriptor *mask) { return name##_##T(array, mask, WHOLE(array)); }
#define COMPLEX_TOTAL(Name, name, T)                                                                     \
  void FORTRAN(Name)(T *result, const descriptor *array, SOURCE, int dim UNUSED, const descriptor *mask) { \
    *result = name##_##T(array, mask, WHOLE(array));                                                     \
  }
#define TOTALS(kind, R, C)                                                                                     \
  TOTAL(SumReal##kind, sum, R) TOTAL(ProductReal##kind, product, R)                                            \
  TOTAL(MaxvalReal##kind, maxval, R) TOTAL(MinvalReal##kind, minval, R)                                        \
  COMPLEX_TOTAL(CppSumComplex##kind, sum, C) COMPLEX_TOTAL(CppProductComplex##kind, product, C)                \
  R FORTRAN(Norm2_##kind)(const descriptor *array, SOURCE, int dim UNUSED) { return norm_##R(array, NULL, WHOLE(array)); }
TOTALS(4, float, complex4)
TOTALS(8, double, complex8)

enum { INTEGER4 = 9, INTEGER8 };
#define REALS(X, name) X(REAL4, float, name) X(REAL8, double, name)
#define ORDERED(X, name) REALS(X, name) X(INTEGER4, int32_t, name) X(INTEGER8, int64_t, name)
#define NUMBERS(X, name) ORDERED(X, name) X(COMPLEX4, complex4, name) X(COMPLEX8, complex8, name)

#define START_ALONG                                                                                    \
  int64_t span = span_before(array, dim), extent = array->dim[dim - 1].extent;                         \
  start_result(result, array, array->rank - 1);                                                        \
  EACH_DIMENSION(k, array->rank - 1, set_extent(result, k, array->dim[k + (k >= dim - 1)].extent));    \
  int64_t count = element_count(result);                                                               \
  char *block = result->base = new_block(set_strides(result))
#define LINE(i) (run){i % span + i / span * span * extent, span, extent}
#define ALONG_AS(code, T, name)                                                                        \
  case code:                                                                                           \
    for (int64_t i = 0; i < count; i++) ((T *)block)[i] = name##_##T(array, mask, LINE(i));            \
    break;
#define ALONG(TYPES, name, NAME)                                                                       \
  START_ALONG;                                                                                         \
  switch (array->type) {                                                                               \
    TYPES(ALONG_AS, name)                                                                              \
  default: require(false, "`" NAME "` with DIM cannot be differentiated for this kind", file, line);   \
  }

#define REDUCTION descriptor *result, const descriptor *array, int dim, SOURCE
void FORTRAN(SumDim)(REDUCTION, const descriptor *mask) { ALONG(NUMBERS, sum, "sum") }
void FORTRAN(ProductDim)(REDUCTION, const descriptor *mask) { ALONG(NUMBERS, product, "product") }
void FORTRAN(MaxvalDim)(REDUCTION, const descriptor *mask) { ALONG(ORDERED, maxval, "maxval") }
void FORTRAN(MinvalDim)(REDUCTION, const descriptor *mask) { ALONG(ORDERED, minval, "minval") }

void FORTRAN(Norm2Dim)(REDUCTION) {
  const descriptor *mask = NULL;
  ALONG(REALS, norm, "norm2")
}

/* REDUCE, with an operation that takes its arguments by `How`. */
#define REDUCE_PARAMETERS(T, Argument) \
  const descriptor *array, T operation(Argument, Argument), SOURCE, int dim UNUSED, const descriptor *mask, const T *identity, bool is_ordered UNUSED
#define REDUCE(Name, How, T, Argument, pass)                                                                      \
  HELPER T reduce_##How##_##T(RUN, T operation(Argument, Argument), const T *identity, SOURCE) {                  \
    T total = 0;                                                                                                  \
    bool is_first = true;                                                                                         \
    EACH_SELECTED(T, total = is_first ? x : operation(pass total, pass x), is_first = false)                      \
    require(!is_first || identity, "REDUCE has no elements and no IDENTITY", file, line);                         \
    return is_first ? *identity : total;                                                                          \
  }                                                                                                               \
  void FORTRAN(Name##Dim##How)(descriptor *result, REDUCE_PARAMETERS(T, Argument)) {                              \
    START_ALONG;                                                                                                  \
    for (int64_t i = 0; i < count; i++) ((T *)block)[i] = reduce_##How##_##T(array, mask, LINE(i), operation, identity, file, line); \
  }
#define REDUCTIONS(kind, R, C, How, ByReal, ByComplex, pass)                                                      \
  REDUCE(ReduceReal##kind, How, R, ByReal, pass) REDUCE(CppReduceComplex##kind, How, C, ByComplex, pass)          \
  R FORTRAN(ReduceReal##kind##How)(REDUCE_PARAMETERS(R, ByReal)) {                                                \
    return reduce_##How##_##R(array, mask, WHOLE(array), operation, identity, file, line);                        \
  }                                                                                                               \
  void FORTRAN(CppReduceComplex##kind##How)(C *result, REDUCE_PARAMETERS(C, ByComplex)) {                         \
    *result = reduce_##How##_##C(array, mask, WHOLE(array), operation, identity, file, line);                     \
  }
REDUCTIONS(4, float, complex4, Ref, float *, complex4 *, &) REDUCTIONS(4, float, complex4, Value, float, complex4, )
REDUCTIONS(8, double, complex8, Ref, double *, complex8 *, &) REDUCTIONS(8, double, complex8, Value, double, complex8, )

/* An operand of MATMUL as a matrix: a vector is a row on the left, and a column on the right. */
typedef struct {
  const char *base;
  int64_t outer, outer_stride, inner, inner_stride;
} factor;

HELPER factor factor_of(const descriptor *d, int inner) {
  if (d->rank == 1) return (factor){d->base, 1, 0, d->dim[0].extent, d->dim[0].stride};
  return (factor){d->base, d->dim[!inner].extent, d->dim[!inner].stride, d->dim[inner].extent, d->dim[inner].stride};
}

#define ENTRY(T, f, i, k) (*(const T *)(f.base + (i) * f.outer_stride + (k) * f.inner_stride))
#define MATMUL(Name, X, Y, T, code, inner_of_x)                                                     \
  void FORTRAN(Name)(descriptor *result, const descriptor *x, const descriptor *y, SOURCE) {        \
    factor a = factor_of(x, inner_of_x), b = factor_of(y, 0);                                       \
    require(a.inner == b.inner, "the shapes of the arguments of MATMUL do not agree", file, line);  \
    establish(result, x->rank + y->rank - 2, false);                                                \
    result->type = code, result->bytes = sizeof(T);                                                 \
    set_extent(result, 0, x->rank == 2 ? a.outer : b.outer);                                        \
    if (result->rank == 2) set_extent(result, 1, b.outer);                                          \
    T *block = (T *)(result->base = new_block(set_strides(result)));                                \
    for (int64_t j = 0; j < b.outer; j++)                                                           \
      for (int64_t i = 0; i < a.outer; i++) {                                                       \
        T sum = 0;                                                                                  \
        for (int64_t k = 0; k < a.inner; k++) sum += (T)ENTRY(X, a, i, k) * (T)ENTRY(Y, b, j, k);   \
        block[i + j * a.outer] = sum;                                                               \
      }                                                                                             \
  }
#define MATMULS(Types, X, Y, T, code) MATMUL(Matmul##Types, X, Y, T, code, 1) MATMUL(MatmulTranspose##Types, X, Y, T, code, 0)
#define MIXED_MATMULS(One, X, Other, Y, T, code) MATMULS(One##Other, X, Y, T, code) MATMULS(Other##One, Y, X, T, code)
#define WITH_INTEGERS(Name, T, code)                                                                    \
  MATMULS(Name##Name, T, T, T, code)                                                                    \
  MIXED_MATMULS(Integer1, int8_t, Name, T, T, code) MIXED_MATMULS(Integer2, int16_t, Name, T, T, code)  \
  MIXED_MATMULS(Integer4, int32_t, Name, T, T, code) MIXED_MATMULS(Integer8, int64_t, Name, T, T, code)
WITH_INTEGERS(Real4, float, REAL4)
WITH_INTEGERS(Real8, double, REAL8)
WITH_INTEGERS(Complex4, complex4, COMPLEX4)
WITH_INTEGERS(Complex8, complex8, COMPLEX8)
MIXED_MATMULS(Real4, float, Real8, double, double, REAL8)
MIXED_MATMULS(Real4, float, Complex4, complex4, complex4, COMPLEX4)
MIXED_MATMULS(Real4, float, Complex8, complex8, complex8, COMPLEX8)
MIXED_MATMULS(Real8, double, Complex4, complex4, complex8, COMPLEX8)
MIXED_MATMULS(Real8, double, Complex8, complex8, complex8, COMPLEX8)
MIXED_MATMULS(Complex4, complex4, Complex8, complex8, complex8, COMPLEX8)

HELPER double real_at(const descriptor *d, int64_t i) {
  switch (d->type) {
  case REAL4: case COMPLEX4: return *(float *)element(d, i);
  case REAL8: case COMPLEX8: return *(double *)element(d, i);
  default: return d->bytes == 16 ? *(__int128 *)element(d, i) : integer_at(d, i);
  }
}

HELPER int as_exponent(int64_t power) { return power > 100000 ? 100000 : power < -100000 ? -100000 : power; }

HELPER double imaginary_at(const descriptor *d, int64_t i) {
  return d->type == COMPLEX8 ? ((double *)element(d, i))[1] : d->type == COMPLEX4 ? ((float *)element(d, i))[1] : 0;
}

#define EACH_PAIR                                                                                           \
  require(x->dim[0].extent == y->dim[0].extent, "the arguments of DOT_PRODUCT differ in size", file, line); \
  for (int64_t i = 0; i < x->dim[0].extent; i++)

#define SCALARS(kind, R, C, f, digits)                                                                         \
  R FORTRAN(DotProductReal##kind)(const descriptor *x, const descriptor *y, SOURCE) {                          \
    double sum = 0;                                                                                            \
    EACH_PAIR sum += real_at(x, i) * real_at(y, i);                                                            \
    return sum;                                                                                                \
  }                                                                                                            \
  void FORTRAN(CppDotProductComplex##kind)(C *result, const descriptor *x, const descriptor *y, SOURCE) {      \
    double re = 0, im = 0;                                                                                     \
    EACH_PAIR {                                                                                                \
      re += real_at(x, i) * real_at(y, i) + imaginary_at(x, i) * imaginary_at(y, i);                           \
      im += real_at(x, i) * imaginary_at(y, i) - imaginary_at(x, i) * real_at(y, i);                           \
    }                                                                                                          \
    *result = __builtin_complex((R)re, (R)im);                                                                 \
  }                                                                                                            \
  R FORTRAN(ModReal##kind)(R a, R p, SOURCE) {                                                                 \
    require(p != 0, "the second argument of MOD is 0", file, line);                                            \
    return fmod##f(a, p);                                                                                      \
  }                                                                                                            \
  R FORTRAN(ModuloReal##kind)(R a, R p, SOURCE) {                                                              \
    require(p != 0, "the second argument of MODULO is 0", file, line);                                         \
    R rest = fmod##f(a, p);                                                                                    \
    return rest != 0 && (rest < 0) != (p < 0) ? rest + p : rest;                                               \
  }                                                                                                            \
  R FORTRAN(Scale##kind)(R x, int64_t power) { return ldexp##f(x, as_exponent(power)); }                       \
  R FORTRAN(Fraction##kind)(R x) { return x == 0 ? x : ldexp##f(x, -1 - ilogb##f(x)); }                        \
  R FORTRAN(SetExponent##kind)(R x, int64_t power) {                                                           \
    return x == 0 ? x : ldexp##f(x, as_exponent(power) - 1 - ilogb##f(x));                                     \
  }                                                                                                            \
  R FORTRAN(RRSpacing##kind)(R x) { return x == 0 ? x : ldexp##f(fabs##f(x), digits - 1 - ilogb##f(x)); }      \
  R _FortranANearest##kind(R, bool);                                                                           \
  R FORTRAN(Nearest##kind)(R x, bool up) { return LIKE(_FortranANearest##kind(x, up), x); }
SCALARS(4, float, complex4, f, FLT_MANT_DIG)
SCALARS(8, double, complex8, , DBL_MANT_DIG)

/* Far out, the slope of the product would cancel, and its factors leave the range. */
HELPER double erfc_scaled(double x) {
  if (x < 10) return exp(x * x) * erfc(x);
  double inverse = 1 / x, series = 1;
  for (int k = 16; k > 0; k--) series = 1 - (k - 0.5) * inverse * inverse * series;
  return M_2_SQRTPI / 2 * inverse * series;
}

#define ORDERS(Name, kind, R, value, ...)                                                   \
  void FORTRAN(Name##_##kind)(descriptor *result, int first, int last, __VA_ARGS__) {       \
    establish(result, 1, false);                                                            \
    result->type = REAL##kind, result->bytes = sizeof(R);                                   \
    set_extent(result, 0, last - first + 1);                                                \
    R *block = (R *)(result->base = new_block(set_strides(result)));                        \
    for (int n = first; n <= last; n++) block[n - first] = value;                           \
  }
#define SPECIAL_FUNCTIONS(kind, R, f)                                                                       \
  R _FortranAErfcScaled##kind(R);                                                                           \
  R FORTRAN(ErfcScaled##kind)(R x) { return LIKE(_FortranAErfcScaled##kind(x), erfc_scaled(x)); }           \
  ORDERS(BesselJn, kind, R, jn##f(n, x), R x, R at_last UNUSED, R before_last UNUSED, SOURCE)               \
  ORDERS(BesselYn, kind, R, yn##f(n, x), R x, R at_first UNUSED, R after_first UNUSED, SOURCE)              \
  ORDERS(BesselJnX0, kind, R, n == 0, SOURCE) ORDERS(BesselYnX0, kind, R, -INFINITY, SOURCE)
SPECIAL_FUNCTIONS(4, float, f)
SPECIAL_FUNCTIONS(8, double, )

#define POWER(name, T, Exponent)                                              \
  T FORTRAN(name)(T base, Exponent exponent) {                                \
    T power = 1;                                                              \
    for (Exponent left = exponent; left != 0; left /= 2) {                    \
      if (left % 2) power *= base;                                            \
      if (left / 2) base *= base;                                             \
    }                                                                         \
    return exponent < 0 ? 1 / power : power;                                  \
  }
POWER(cpowi, complex4, int32_t) POWER(cpowk, complex4, int64_t) POWER(zpowi, complex8, int32_t) POWER(zpowk, complex8, int64_t)
POWER(FPow4i, float, int32_t) POWER(FPow4k, float, int64_t) POWER(FPow8i, double, int32_t) POWER(FPow8k, double, int64_t)

HELPER void forget_elements(const descriptor *d) {
  for (int64_t i = 0, n = element_count(d); i < n; i++) __adcc_forget(element(d, i), d->bytes);
}

void _FortranARandomNumber(const descriptor *, const char *, int);
void FORTRAN(RandomNumber)(const descriptor *harvest, SOURCE) {
  _FortranARandomNumber(harvest, file, line);
  forget_elements(harvest);
}

/* Input may leave a real as it is, derivative and all. So it goes to a copy that starts as a NaN which no text spells. */
enum { UNREAD = 0xFF };

HELPER void take_if_read(char *to, const char *read, int64_t bytes) {
  bool is_read = false;
  for (int64_t k = 0; k < bytes; k++) is_read |= (uint8_t)read[k] != UNREAD;
  if (is_read) __builtin_memcpy(to, read, bytes);
}

#define INPUT(name, T)                               \
  bool _FortranAio##name(void *, T *);               \
  bool FORTRAN(io##name)(void *statement, T *to) {   \
    T read;                                          \
    __builtin_memset(&read, UNREAD, sizeof read);    \
    bool is_good = _FortranAio##name(statement, &read); \
    take_if_read((char *)to, (char *)&read, sizeof read); \
    return is_good;                                  \
  }
INPUT(InputReal32, float) INPUT(InputReal64, double) INPUT(InputComplex32, complex4) INPUT(InputComplex64, complex8)

bool _FortranAioInputDescriptor(void *, const descriptor *);
bool FORTRAN(ioInputDescriptor)(void *statement, const descriptor *to) {
  if (to->type < REAL4 || to->type > LAST_NUMBER) {
    bool is_good = _FortranAioInputDescriptor(statement, to);
    if (to->type == DERIVED) forget_elements(to);
    return is_good;
  }
  DESCRIPTOR(read);
  take_shape(read, to);
  int64_t bytes = set_strides(read);
  char *block = read->base = __builtin_memset(new_block(bytes), UNREAD, bytes);
  bool is_good = _FortranAioInputDescriptor(statement, read);
  for (int64_t i = 0, n = element_count(to); i < n; i++) take_if_read(element(to, i), block + i * to->bytes, to->bytes);
  free(block);
  return is_good;
}
