// The markers of ad.h in C++. adcc replaces each call. They have bodies because a template over a local type must.
#pragma GCC system_header

#include "globals.h"

extern "C" [[noreturn]] void __ad_needs_adcc() noexcept;

template <class F> F __ad_request(int, F) noexcept { __ad_needs_adcc(); }
template <class F> F __ad_derivative(F, int) noexcept { __ad_needs_adcc(); }
template <class F> void __ad_signature(F) {}

namespace __ad {
// How a marked argument travels: reals and pointers by value, objects by reference.
template <class T, int Code> struct by_value { using type = T; static constexpr int code = Code; };
template <class T> struct marked : by_value<T, __AD_OTHER> {};
template <> struct marked<float> : by_value<float, __AD_FLOAT> {};
template <> struct marked<double> : by_value<double, __AD_DOUBLE> {};
template <> struct marked<long double> : by_value<long double, __AD_LONG_DOUBLE> {};
template <class T> struct pointee { static constexpr int code = __AD_POINTER; };
template <class T> struct pointee<const T> : pointee<T> {};
template <> struct pointee<float> { static constexpr int code = __AD_POINTER + __AD_FLOAT; };
template <> struct pointee<double> { static constexpr int code = __AD_POINTER + __AD_DOUBLE; };
template <> struct pointee<long double> { static constexpr int code = __AD_POINTER + __AD_LONG_DOUBLE; };
template <> struct pointee<void> { static constexpr int code = __AD_VOID_POINTER; };
template <class T> struct marked<T *> : by_value<T *, pointee<T>::code> {};

template <class T> T decayed(T);
template <class T> T &lvalue();
template <class T, bool IsObject = __is_class(T) || __is_union(T)>
struct argument : marked<decltype(__ad::decayed(__ad::lvalue<T>()))> {};
template <class T> struct argument<T, true> : by_value<T &, __AD_POINTER> {};
template <class T> struct argument<T &, false> : argument<T> {};
template <class T> struct argument<T &&, false> : argument<T> {};

// The codes tell reals apart, but not classes. A shadow of another class would be read with the wrong layout.
template <class T> struct class_of { using type = void; };
template <class T, bool IsObject = __is_class(T) || __is_union(T)> struct if_object { using type = void; };
template <class T> struct if_object<T, true> { using type = const volatile T *; };
template <class T> struct class_of<T *> : if_object<T> {};
template <class T> struct class_of<T &> : if_object<T> {};
template <class T, class S> constexpr bool agree() {
  return __is_same(T, S) || __is_same(T, void) || __is_same(S, void);
}

// `(call, nothing{})` is the call's value as a double, or 0 if it has none.
struct nothing {};
template <class T> double operator,(const T &value, nothing) { return static_cast<double>(value); }
inline double as_double(double value) { return value; }
inline double as_double(nothing) { return 0; }
} // namespace __ad

template <class T, class S> T __ad_wrt(int, int, T, S) noexcept {
  static_assert(__ad::agree<typename __ad::class_of<T>::type, typename __ad::class_of<S>::type>(),
                "the shadow of an object must be of the same class");
  __ad_needs_adcc();
}

#define __AD_MARKED(x) ::__ad::argument<decltype((x))>
#define AD_WRT(x, dx) \
  (__ad_wrt<typename __AD_MARKED(x)::type, typename __AD_MARKED(dx)::type>(__AD_MARKED(x)::code, \
                                                                           __AD_MARKED(dx)::code, x, dx))
#define __AD_REQUEST(mode, f) __ad_request(mode, +(f))
#define __AD_AS_DOUBLE(...) ::__ad::as_double((__VA_ARGS__, ::__ad::nothing{}))
#define __AD_SIGNATURE_OF(f)
#define __AD_SIGNATURE(f) &__ad_signature<decltype(+(f))>
#define __ad_differentiate(f, argument) __ad_derivative(+(f), argument)

inline float ad_stop(float x) { return __ad_stop_float(x); }
inline double ad_stop(double x) { return __ad_stop_double(x); }
inline long double ad_stop(long double x) { return __ad_stop_long_double(x); }
