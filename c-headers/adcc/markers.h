/* The markers of ad.h in C. None is defined anywhere: adcc replaces each call. */
#pragma GCC system_header

#include "globals.h"

__attribute__((nothrow)) __ad_function __ad_request(int, __ad_function);
__attribute__((nothrow)) void __ad_wrt(void);

#define __AD_DECAYED(x) __typeof__(((void)0, (x)))
#define __AD_REAL_CODES(real, code) real: code, real *: code + __AD_POINTER, const real *: code + __AD_POINTER
#define __AD_CODE(x)                                                                                        \
  __extension__ _Generic((x), __AD_REAL_CODES(float, __AD_FLOAT), __AD_REAL_CODES(double, __AD_DOUBLE),     \
                         __AD_REAL_CODES(long double, __AD_LONG_DOUBLE), void *: __AD_VOID_POINTER,         \
                         const void *: __AD_VOID_POINTER,                                                   \
                         default: __builtin_classify_type(x) == __builtin_classify_type("") ? __AD_POINTER : __AD_OTHER)

#define AD_WRT(x, dx) ((__AD_DECAYED(x)(*)(int, int, ...))(__ad_function)&__ad_wrt)(__AD_CODE(x), __AD_CODE(dx), x, dx)
#define ad_stop(x) \
  (__extension__ _Generic((x), float: __ad_stop_float, long double: __ad_stop_long_double, default: __ad_stop_double)(x))

#define __AD_REQUEST(mode, f) ((__AD_DECAYED(f))__ad_request(mode, (__ad_function)(f)))
#define __AD_AS_DOUBLE(call) \
  (+(double)__builtin_choose_expr(__builtin_types_compatible_p(__typeof__(call), void), ((void)call, 0.0), call))

#ifdef __ADCC__
/* `overloadable` mangles the type of f into a marker's name, which is how adcc learns the source's parameters. */
#define __AD_SIGNATURE_OF(f) __attribute__((overloadable)) void __ad_signature(__AD_DECAYED(f));
#define __AD_SIGNATURE(f) (void (*)(__AD_DECAYED(f))) __ad_signature
#define __ad_differentiate(f, argument)                                                                 \
  __extension__({                                                                                       \
    __auto_type __ad_f = (f);                                                                           \
    __attribute__((overloadable, nothrow)) __typeof__(__ad_f) __ad_derivative(__typeof__(__ad_f), int); \
    __ad_derivative(__ad_f, argument);                                                                  \
  })
#else
#define __AD_SIGNATURE_OF(f)
#define __AD_SIGNATURE(f) 0
#define __ad_differentiate(f, argument) __AD_REQUEST(argument, f)
#endif
