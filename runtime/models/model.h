/* A model is a plain body for a library function, which the engine differentiates in its place.
 * Inside its own model a function is the real one, and has no derivative. */
#pragma once
#include <stddef.h>

#define MODEL(name) __adcc_model_##name

/* Has the value of `value` and the derivatives of `formula`. */
__attribute__((const, nothrow)) float __adcc_like_float(float value, float formula);
__attribute__((const, nothrow)) double __adcc_like_double(double value, double formula);
__attribute__((const, nothrow)) long double __adcc_like_extended(long double value, long double formula);
#define LIKE(value, formula) \
  _Generic(value, float: __adcc_like_float, double: __adcc_like_double, long double: __adcc_like_extended)(value, formula)

/* These bytes have just been overwritten by constants. */
__attribute__((nothrow)) void __adcc_forget(void *start, size_t bytes);

/* The engine knows such a function by its name, and gives each call its meaning. */
#define MARKER __attribute__((unused, nothrow)) static

/* The model jumps here, so the program stops with a located error if `value`, which is 0, moves with the inputs. */
MARKER void __adcc_tie_jumps(double value, const char *message) { (void)value, (void)message; }

/* Applies X(type, suffix of libm, letter of the compiler's runtime) to each precision. */
#if __LDBL_MANT_DIG__ == 64
#define EACH_PRECISION(X) X(float, f, s) X(double, , d) X(long double, l, x)
#else
#define EACH_PRECISION(X) X(float, f, s) X(double, , d) X(long double, l, t)
#endif
