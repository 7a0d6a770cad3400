/* Rules for functions with array arguments.
 *
 *   AD_RULE(f, g);                            differentiate g in place of f
 *   ad_apply(f, forward, reverse, args...)    calls f(args...), whose derivatives are those two functions
 *   AD_IN, AD_OUT, AD_INOUT                   an array among args, with its length
 *   AD_IN_OPTIONAL(p, count)                  like AD_IN, with a null shadow where p is constant
 *   AD_CONST(p, count)                        memory of any type that is read, and has no derivative
 *   AD_SAVED(type, count)                     fresh memory that f fills and the reverse rule reads
 *
 *   ad_at_root(solve, residual, args...)      calls solve(args...), after which residual(args..., r) gives r = 0
 *   ad_at_fixed_point(solve, step, args...)   the same, where step(args..., next) gives the solution again */
#include "../ad.h"
#ifndef AD_RULES_H
#define AD_RULES_H
#pragma GCC system_header

#include "arrays.h"

/* Stands in a `struct __ad_rule` for the number of an argument. */
enum { __AD_WHOLE_BODY = -0x7fffffff };

#define AD_RULE(f, g)                                                                        \
  __AD_ASSERT_ALIKE(f, g, "the second function of AD_RULE needs the signature of the first"); \
  __AD_RULE(f, g, 0, __AD_WHOLE_BODY)

#define AD_IN_OPTIONAL(p, count) __AD_ARRAY(__AD_READS | __AD_OPTIONAL, p, count)
#define AD_CONST(p, count) __AD_ARRAY(__AD_READS | __AD_CONSTANT, p, count)
#define AD_SAVED(type, count) __AD_ARRAY(__AD_STATE | __AD_CONSTANT, (type *)0, count)

#define ad_apply(f, forward, reverse, ...) __AD_THROUGH(__ad_apply, f, forward, reverse)(__VA_ARGS__)
#define ad_at_root(solve, residual, ...) __AD_THROUGH(__ad_at_solution, solve, residual, 0)(__VA_ARGS__)
#define ad_at_fixed_point(solve, step, ...) __AD_THROUGH(__ad_at_solution, solve, step, 1)(__VA_ARGS__)

/* A marker's mangled name spells the parameters of its functions. */
#ifdef __cplusplus
extern "C++" {
template <class F, class Forward, class Reverse> F __ad_apply(F, Forward, Reverse) noexcept { __ad_needs_adcc(); }
template <class F, class Residual> F __ad_at_solution(F, Residual, int) noexcept { __ad_needs_adcc(); }
namespace __ad {
template <class R, class... A> constexpr bool are_alike(R (*)(A...), R (*)(A...)) { return true; }
constexpr bool are_alike(...) { return false; }
} // namespace __ad
}
#define __AD_ASSERT_ALIKE(f, g, message) static_assert(::__ad::are_alike(f, g), message)
#define __AD_THROUGH(marker, f, g, h) marker(+(f), +(g), +(h))
#else
#define __AD_ASSERT_ALIKE(f, g, message) \
  __extension__ _Static_assert(__builtin_types_compatible_p(__typeof__(f), __typeof__(g)), message)
#ifdef __clang__
#define __AD_THROUGH(marker, f, g, h)                                                                              \
  ((__AD_DECAYED(f)) __extension__({                                                                               \
    __attribute__((overloadable, nothrow)) __ad_function marker(__AD_DECAYED(f), __AD_DECAYED(g), __AD_DECAYED(h)); \
    marker(f, g, h);                                                                                               \
  }))
#else
#define __AD_THROUGH(marker, f, g, h) __AD_REQUEST(0, f)
#endif
#endif

#endif
