/* Requests for derivatives, for C and C++.
 *
 *   __ad_differentiate(f, k)    d f / d argument k, a function with the signature of f
 *   __ad_forward(f, args...)    the derivative of f in the direction given by the marked arguments
 *   __ad_reverse(f, args...)    the value of f; adds its gradient to the shadows of the marked arguments
 *   AD_WRT(x, dx)               marks an argument and pairs it with its shadow
 *   AD_PARTIAL(f, k, g);        d f / d argument k is g
 *   AD_RULE(f, g);              differentiate g in place of f; adcc/rules.h has rules for arrays
 *   AD_INACTIVE(f);             no derivative flows through f
 *   AD_ACCEPT_TIES(f);          no tie in f, or in what it calls, stops the program
 *   ad_stop(x)                  x, with derivative 0
 *   ad_checkpoint(count);       in a loop: reverse mode keeps this many copies of its state in place of its tape
 *   ad_try(body, data)          calls body(data); returns the text of a run-time error in it, or null
 *
 * adcc/jacobians.h has vector mode, and gradients, Jacobians and Hessians in one call. adcc/split.h, adcc/check.h and
 * adcc/offload.h have requests in two halves, the checker and GPUs.
 *
 * A request is an ordinary call through a marker, so the compiler checks and converts its arguments as usual.
 * Every other name here is private. */
#ifndef AD_H
#define AD_H
#pragma GCC system_header

/* In CUDA and HIP, everything here serves the host and the device. */
#if defined(__CUDA__) || defined(__HIP__)
#define __AD_BEGIN_BOTH_SIDES _Pragma("clang force_cuda_host_device begin")
#define __AD_END_BOTH_SIDES _Pragma("clang force_cuda_host_device end")
#else
#define __AD_BEGIN_BOTH_SIDES
#define __AD_END_BOTH_SIDES
#endif
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define __AD_ON_THIS_SIDE __attribute__((device))
#else
#define __AD_ON_THIS_SIDE
#endif
__AD_BEGIN_BOTH_SIDES

#ifdef __cplusplus
extern "C" {
#endif
typedef void (*__ad_function)(void);
/* The record behind each rule. The mangled name of `signature` spells the parameters of f. */
struct __ad_rule {
  __ad_function f, partial, signature;
  int argument, line;
  const char *file;
};
__attribute__((const, nothrow)) float __ad_stop_float(float);
__attribute__((const, nothrow)) double __ad_stop_double(double);
__attribute__((const, nothrow)) long double __ad_stop_long_double(long double);
__attribute__((noduplicate, nothrow)) void __ad_checkpoint(int);
const char *ad_try(void (*body)(void *), void *data);
#if defined(__cplusplus) && !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
__attribute__((weak, nothrow)) bool __adcc_stop_caught(bool, const char *, ...);
#endif
#ifdef __cplusplus
}
#endif

/* What a marked argument or a shadow is. A real's code, plus __AD_POINTER, is that of a pointer to it. */
enum { __AD_OTHER, __AD_FLOAT, __AD_DOUBLE, __AD_LONG_DOUBLE, __AD_POINTER, __AD_VOID_POINTER = 8 };
enum { __AD_FORWARD, __AD_REVERSE };

#if defined(__clang__) && __clang_major__ >= 22
#define __AD_QUIETLY _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wc2y-extensions\"")
#define __AD_ALOUD _Pragma("clang diagnostic pop")
#else
#define __AD_QUIETLY
#define __AD_ALOUD
#endif
#define __AD_JOIN_(a, b) a##b
#define __AD_JOIN(a, b) __AD_JOIN_(a, b)
#define __AD_RULE(f, partial, signature, argument)                                      \
  __AD_QUIETLY static const struct __ad_rule __AD_JOIN(__ad_rule_, __COUNTER__)         \
      __attribute__((used)) __AD_ON_THIS_SIDE __AD_ALOUD = {                            \
          (__ad_function)(f), (__ad_function)(partial), (__ad_function)(signature), argument, __LINE__, __FILE__}

#define AD_PARTIAL(f, argument, partial) __AD_SIGNATURE_OF(f) __AD_RULE(f, partial, __AD_SIGNATURE(f), argument)
#define AD_INACTIVE(f) __AD_SIGNATURE_OF(f) __AD_RULE(f, 0, __AD_SIGNATURE(f), 0)
#define AD_ACCEPT_TIES(f) __AD_RULE(f, f, 0, -0x7ffffffe)
#define ad_checkpoint(count) __ad_checkpoint(count)
#define __ad_forward(f, ...) __AD_AS_DOUBLE(__AD_REQUEST(__AD_FORWARD, f)(__VA_ARGS__))
#define __ad_reverse(f, ...) __AD_AS_DOUBLE(__AD_REQUEST(__AD_REVERSE, f)(__VA_ARGS__))

#ifdef __cplusplus
#include "adcc/markers.hpp"
#else
#include "adcc/markers.h"
#endif
#include "adcc/jacobians.h"
#include "adcc/offload.h"
#include "adcc/check.h"
#include "adcc/rules.h"
#include "adcc/split.h"
__AD_END_BOTH_SIDES

#endif
