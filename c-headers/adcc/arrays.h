/* Marks that give a pointer argument its length, and say what the call does with it. Each has the pointer's type.
 *
 *   AD_IN(p, count)       the call reads p[0..count)
 *   AD_OUT(p, count)      it overwrites all of them, and reads none first
 *   AD_INOUT(p, count)    it may read and write any of them */
#ifndef AD_ARRAYS_H
#define AD_ARRAYS_H
#pragma GCC system_header

/* `Flags` in the engine. They are stored in object files. */
enum {
  __AD_READS = 1,
  __AD_WRITES = 2,
  __AD_CONSTANT = 4,
  __AD_OPTIONAL = 8,
  __AD_STATE = 16,
  __AD_AFTER = 32,
  __AD_REMOTE = 64
};
/* What the elements are made of: one of the reals that ad.h numbers, or these. */
enum { __AD_OF_OTHERS = 0, __AD_OF_INTEGERS = 4 };

#ifdef __cplusplus
extern "C"
#endif
__attribute__((nothrow)) void *__ad_array(int flags, int elements, long size, long count, const volatile void *start);

#ifdef __cplusplus
extern "C++" {
namespace __ad {
template <class T> constexpr int elements_of(const volatile T *, long) {
#ifdef __clang__
  return __is_integral(T) || __is_enum(T) ? __AD_OF_INTEGERS : __AD_OF_OTHERS;
#else
  return __AD_OF_OTHERS;
#endif
}
constexpr int elements_of(const volatile float *, int) { return 1; }
constexpr int elements_of(const volatile double *, int) { return 2; }
constexpr int elements_of(const volatile long double *, int) { return 3; }
constexpr int elements_of(const volatile _Complex float *, int) { return 1; }
constexpr int elements_of(const volatile _Complex double *, int) { return 2; }
// std::complex, without its header.
template <class T> constexpr auto elements_of(const T *z, int) -> decltype(z->imag(), 0) {
  return __ad::elements_of((const typename T::value_type *)nullptr, 0);
}
template <int N> struct constant { enum { value = N }; };
} // namespace __ad
}
#define __AD_ELEMENTS(p) (::__ad::constant<::__ad::elements_of((__typeof__((p) + 0))nullptr, 0)>::value)
#else
#define __AD_ELEMENTS(p)                                                                                    \
  __extension__ _Generic(*(p), float: 1, double: 2, long double: 3, float _Complex: 1, double _Complex: 2,  \
                         default: __builtin_classify_type(*(p)) == __builtin_classify_type(0) ? __AD_OF_INTEGERS \
                                                                                              : __AD_OF_OTHERS)
#endif

#define __AD_ARRAY(flags, p, count) \
  ((__typeof__((p) + 0))__ad_array(flags, __AD_ELEMENTS(p), (long)sizeof *(p), (long)(count), p))

#define AD_IN(p, count) __AD_ARRAY(__AD_READS, p, count)
#define AD_OUT(p, count) __AD_ARRAY(__AD_WRITES, p, count)
#define AD_INOUT(p, count) __AD_ARRAY(__AD_READS | __AD_WRITES, p, count)

#endif
