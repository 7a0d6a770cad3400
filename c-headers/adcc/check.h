/* The derivative checker. ad.h includes this.
 *
 *   __ad_check(f, args...)    0 if both modes agree with differences; else prints the worst entry and returns its error
 *   __ad_check_forward, __ad_check_reverse    the same for one mode
 *
 * The inputs are marked with AD_IN(x, n). The outputs are marked with AD_OUT(y, m), or are the result of f. */
#pragma GCC system_header

enum { __AD_CHECK = __AD_SPARSE_HESSIAN + 1, __AD_CHECK_FORWARD, __AD_CHECK_REVERSE };

#define __ad_check(f, ...) __AD_WITH_VALUE(__AD_CHECK, __AD_NULL, __AD_NULL, f, __VA_ARGS__)
#define __ad_check_forward(f, ...) __AD_WITH_VALUE(__AD_CHECK_FORWARD, __AD_NULL, __AD_NULL, f, __VA_ARGS__)
#define __ad_check_reverse(f, ...) __AD_WITH_VALUE(__AD_CHECK_REVERSE, __AD_NULL, __AD_NULL, f, __VA_ARGS__)
