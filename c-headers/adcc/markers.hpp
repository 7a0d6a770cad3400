// The markers of ad.h in C++. adcc replaces each call. They have bodies because a template over a local type must.
#pragma GCC system_header

extern "C" [[noreturn]] void __ad_needs_adcc() noexcept;

template <class F> F __ad_request(int, F) noexcept { __ad_needs_adcc(); }
template <class F> F __ad_derivative(F, int) noexcept { __ad_needs_adcc(); }
template <class F> void __ad_signature(F) {}
template <class T, class S> T __ad_wrt(int, int, T, S) noexcept { __ad_needs_adcc(); }

namespace __ad {
// How a marked argument travels: reals and pointers by value, objects by reference.
template <class T> struct marked { using type = T &; static constexpr int code = __is_class(T) ? __AD_POINTER : __AD_OTHER; };
template <class T, int Code> struct by_value { using type = T; static constexpr int code = Code; };
template <> struct marked<float> : by_value<float, __AD_FLOAT> {};
template <> struct marked<double> : by_value<double, __AD_DOUBLE> {};
template <> struct marked<long double> : by_value<long double, __AD_LONG_DOUBLE> {};
template <> struct marked<int> : by_value<int, __AD_OTHER> {};
template <class T> struct pointee { static constexpr int code = __AD_POINTER; };
template <class T> struct pointee<const T> : pointee<T> {};
template <> struct pointee<float> { static constexpr int code = __AD_POINTER + __AD_FLOAT; };
template <> struct pointee<double> { static constexpr int code = __AD_POINTER + __AD_DOUBLE; };
template <> struct pointee<long double> { static constexpr int code = __AD_POINTER + __AD_LONG_DOUBLE; };
template <> struct pointee<void> { static constexpr int code = __AD_VOID_POINTER; };
template <class T> struct marked<T *> : by_value<T *, pointee<T>::code> {};

template <class T> T decayed(T);
template <class T, bool IsObject = __is_class(T)> struct argument : marked<decltype(decayed(*static_cast<T *>(nullptr)))> {};
template <class T> struct argument<T, true> : marked<T> {};
template <class T> struct argument<T &, false> : argument<T> {};
template <class T> struct argument<T &&, false> : argument<T> {};

// `(call, nothing{})` is the call's value as a double, or 0 if it has none.
struct nothing {};
template <class T> double operator,(const T &value, nothing) { return static_cast<double>(value); }
inline double as_double(double value) { return value; }
inline double as_double(nothing) { return 0; }
} // namespace __ad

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
