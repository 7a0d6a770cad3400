/* Several derivatives at once. ad.h includes this.
 *
 *   __ad_forward_lanes(k, slopes, f, args...)   k directions in one sweep; the result's tangents go to slopes[0..k)
 *   __ad_reverse_lanes(k, f, args...)           k seeds in one sweep; returns the value of f
 *   AD_LANES(x, dx)                             marks an argument of those two; dx[j] is its shadow in lane j
 *
 * The others take their inputs as AD_IN(x, n), and their outputs as AD_OUT(y, m) or as the result of f.
 *
 *   __ad_gradient(g, f, args...)                these four return the value of f
 *   __ad_hessian(H, f, args...)
 *   __ad_hessian_vector(Hv, v, f, args...)
 *   __ad_sparse_hessian(&matrix, f, args...)
 *   __ad_jacobian(J, f, args...)                J[i * n + j] is d y[i] / d x[j]
 *   __ad_sparse_jacobian(&matrix, f, args...) */
#pragma GCC system_header

#include "arrays.h"
#include "sparse.h"

/* These go on from __AD_FORWARD and __AD_REVERSE. */
enum { __AD_GRADIENT = 2, __AD_JACOBIAN, __AD_HESSIAN, __AD_HESSIAN_VECTOR, __AD_SPARSE_JACOBIAN, __AD_SPARSE_HESSIAN };
/* What a place for results holds, besides the reals that ad.h numbers. */
enum { __AD_NOWHERE = 4, __AD_SPARSE };

#define __AD_ASK(kind, lanes, value, results, direction, f) \
  __AD_WIDE(f, kind, lanes, value, __AD_PLACE(results), results, -1, __AD_PLACE(direction), direction, -1)
#define __ad_forward_lanes(k, slopes, f, ...) ((void)__AD_ASK(__AD_FORWARD, k, __AD_NULL, slopes, __AD_NULL, f)(__VA_ARGS__))
#define __ad_reverse_lanes(k, f, ...) \
  __AD_AS_DOUBLE(__AD_ASK(__AD_REVERSE, k, __AD_NULL, __AD_NULL, __AD_NULL, f)(__VA_ARGS__))
#define __ad_jacobian(J, f, ...) ((void)__AD_ASK(__AD_JACOBIAN, 0, __AD_NULL, J, __AD_NULL, f)(__VA_ARGS__))
#define __ad_sparse_jacobian(matrix, f, ...) \
  ((void)__AD_ASK(__AD_SPARSE_JACOBIAN, 0, __AD_NULL, matrix, __AD_NULL, f)(__VA_ARGS__))

/* The value has a place of its own, since f may leave it in an argument and return nothing. */
#define __AD_WITH_VALUE(kind, results, direction, f, ...)                     \
  __extension__({                                                             \
    double __ad_value;                                                        \
    (void)__AD_ASK(kind, 0, &__ad_value, results, direction, f)(__VA_ARGS__); \
    __ad_value;                                                               \
  })
#define __ad_gradient(g, f, ...) __AD_WITH_VALUE(__AD_GRADIENT, g, __AD_NULL, f, __VA_ARGS__)
#define __ad_hessian(H, f, ...) __AD_WITH_VALUE(__AD_HESSIAN, H, __AD_NULL, f, __VA_ARGS__)
#define __ad_hessian_vector(Hv, v, f, ...) __AD_WITH_VALUE(__AD_HESSIAN_VECTOR, Hv, v, f, __VA_ARGS__)
#define __ad_sparse_hessian(matrix, f, ...) __AD_WITH_VALUE(__AD_SPARSE_HESSIAN, matrix, __AD_NULL, f, __VA_ARGS__)

#ifdef __cplusplus
template <class F> F __ad_wide(F, int, int, double *, int, void *, long, int, const void *, long) noexcept {
  __ad_needs_adcc();
}
template <class T, class S> T __ad_lanes(int, int, T, const volatile void *, long, int, long) noexcept {
  static_assert(__ad::agree<typename __ad::class_of<T>::type, typename __ad::class_of<S>::type>(),
                "the shadow of an object must be of the same class");
  __ad_needs_adcc();
}

namespace __ad {
template <class T> struct place { static constexpr int code = __AD_OTHER; };
template <class T> struct place<T *> { static constexpr int code = pointee<T>::code - __AD_POINTER; };
template <class T, decltype(sizeof 0) N> struct place<T (*)[N]> : place<T *> {};
template <> struct place<ad_sparse *> { static constexpr int code = __AD_SPARSE; };
template <> struct place<decltype(nullptr)> { static constexpr int code = __AD_NOWHERE; };

// Whether a shadow is a value that the array holds, rather than the memory of an element.
template <class T> struct is_stored { static constexpr bool value = !__is_class(T) && !__is_union(T); };
template <class T> struct is_stored<T &> : is_stored<T> {};
template <class T, decltype(sizeof 0) N> struct is_stored<T[N]> { static constexpr bool value = false; };
} // namespace __ad

#define __AD_NULL nullptr
#define __AD_PLACE(p) ::__ad::place<decltype(::__ad::decayed(p))>::code
#define __AD_WIDE(f, ...) __ad_wide(+(f), __VA_ARGS__)
#define AD_LANES(x, dx)                                                                                   \
  (__ad_lanes<typename __AD_MARKED(x)::type, typename __AD_MARKED((dx)[0])::type>(                        \
      __AD_MARKED(x)::code, __AD_MARKED((dx)[0])::code, x, __builtin_addressof((dx)[0]), sizeof((dx)[0]), \
      ::__ad::is_stored<decltype((dx)[0])>::value, -1))
#else
__attribute__((nothrow)) __ad_function __ad_wide(__ad_function, int, int, double *, int, void *, long, int, const void *, long);
__attribute__((nothrow)) void __ad_lanes(void);

#define __AD_NULL ((void *)0)
#define __AD_PLACES(real, code) real *: code, const real *: code, __AD_ROWS(real): code
#define __AD_ROWS(real) real(*)[]
#define __AD_PLACE(p)                                                                                 \
  __extension__ _Generic((p), __AD_PLACES(float, __AD_FLOAT), __AD_PLACES(double, __AD_DOUBLE),       \
                         __AD_PLACES(long double, __AD_LONG_DOUBLE), struct ad_sparse *: __AD_SPARSE, \
                         void *: __AD_NOWHERE, default: __AD_OTHER)
#define __AD_WIDE(f, ...) ((__AD_DECAYED(f))__ad_wide((__ad_function)(f), __VA_ARGS__))
#define AD_LANES(x, dx)                                                             \
  ((__AD_DECAYED(x)(*)(int, int, ...))(__ad_function)&__ad_lanes)(                  \
      __AD_CODE(x), __AD_CODE((dx)[0]), x, &(dx)[0], (long)sizeof((dx)[0]),         \
      __builtin_types_compatible_p(__typeof__((dx)[0]), __AD_DECAYED((dx)[0])), -1L)
#endif
