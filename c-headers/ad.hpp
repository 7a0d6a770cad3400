// Typed requests for C++11 and later, on top of ad.h.
//
//   ad::reverse(f, args...)    the value of f(args...); adds its gradient to the shadows of the marked arguments
//   ad::forward(f, args...)    the derivative of f(args...) in the direction given by the marked arguments
//   ad::wrt(x, dx)             marks an argument, or f itself, and pairs it with a shadow of the same type
//   ad::attempt(f)             calls f(); returns the text of a run-time error in it, or null
//
// f is any callable, or a pointer to a member function followed by its object. Every other name here is private.
#ifndef AD_HPP
#define AD_HPP
#pragma GCC system_header

#include "ad.h"
#include <type_traits>
#include <utility>

// adcc inlines the first kind before it reads requests. Without positions of their own, errors show the user's.
#ifdef __clang__
#define __AD_LAYER __attribute__((__always_inline__, __nodebug__)) inline
#define __AD_GLUE __attribute__((__nodebug__))
#else
#define __AD_LAYER inline
#define __AD_GLUE
#endif

#ifdef __clang__
#define __AD_HERE {__builtin_FILE(), __builtin_LINE(), __builtin_COLUMN()}
#else
#define __AD_HERE {__builtin_FILE(), __builtin_LINE(), 0}
#endif

extern "C" void __ad_extent(const void *, decltype(sizeof 0)) noexcept;
extern "C" void __ad_seeds_taken(bool) noexcept;

#include "adcc/containers.hpp"
#include "adcc/vacancies.hpp"

__AD_BEGIN_BOTH_SIDES

namespace __ad {

template <bool Test, class Then, class Else> using either = typename std::conditional<Test, Then, Else>::type;
template <class T> using is_object = std::integral_constant<bool, std::is_class<T>::value || std::is_union<T>::value>;

// The memory that a marked T stands for: what it points to, its elements, or itself.
template <class T> struct memory {
  using element = T;
  static T *of(T &object) noexcept { return __builtin_addressof(object); }
  template <class E> __AD_GLUE static E &restore(E *address) noexcept { return *address; }
};
template <class T> struct memory<T *> {
  using element = T;
  static T *of(T *pointer) noexcept { return pointer; }
  template <class E> __AD_GLUE static E *restore(E *address) noexcept { return address; }
};
template <class T> struct memory<T *const> : memory<T *> {};
template <class T> struct memory<T[]> : memory<T *> {};
template <class T, decltype(sizeof 0) N> struct memory<T[N]> : memory<T *> {
  template <class E> __AD_GLUE static E (&restore(E *address) noexcept)[N] {
    return *reinterpret_cast<E(*)[N]>(address);
  }
};
template <class T> using memory_of = memory<typename std::remove_reference<T>::type>;

// The result of ad::wrt. It refers to its arguments, which may be temporaries.
template <class T, class S> struct with_shadow {
  using shadow_element = typename memory_of<S>::element;
  // A write to the value is one to its shadow too.
  using element = either<std::is_const<shadow_element>::value, const typename memory_of<T>::element,
                         typename memory_of<T>::element>;
  element *value;
  shadow_element *shadow;
  position at;
};

// How an argument travels through a request, which knows only scalars and addresses. `A` is as `A &&` deduces it.
template <class A, class Bare = bare<A>,
          bool IsValue = std::is_scalar<A>::value || std::is_function<Bare>::value>
struct carrier {
  using type = typename std::remove_reference<A>::type *;
  template <int Mode> __AD_LAYER static type send(A &argument) noexcept { return __builtin_addressof(argument); }
  __AD_GLUE static A &&receive(type address) noexcept { return static_cast<A &&>(*address); }
};
template <class A, class Bare> struct carrier<A, Bare, true> {
  using type = typename std::decay<A>::type;
  template <int Mode> __AD_LAYER static type send(A &argument) noexcept { return argument; }
  __AD_GLUE static type receive(type value) noexcept { return value; }
};
template <class A, class T, class S> struct carrier<A, with_shadow<T, S>, false> {
  using shadow_element = typename with_shadow<T, S>::shadow_element;
  using type = typename with_shadow<T, S>::element *;
  static_assert(!std::is_reference<A>::value, "write ad::wrt(x, dx) in the request itself, not in a variable");

  template <int Mode> __AD_LAYER static type send(A &pair) noexcept {
    static_assert(Mode == __AD_FORWARD || !std::is_const<shadow_element>::value,
                  "ad::reverse adds the gradient to the shadow, so the shadow must not be const");
    static_assert(Mode == __AD_FORWARD || !std::is_floating_point<S>::value,
                  "ad::reverse adds the gradient to the shadow, so the shadow must be a variable");
    using whole = either<std::extent<bare<S>>::value != 0, bare<S>, bare<shadow_element>>;
    if (Mode == __AD_REVERSE && (const volatile void *)pair.shadow != pair.value) __ad::clear_vacancies((whole *)pair.shadow, 0);
    constexpr int code = pointee<shadow_element>::code;
    return __ad_wrt<type, shadow_element *>(code, code, pair.value, pair.shadow);
  }
  __AD_GLUE static auto receive(type address) noexcept -> decltype(memory_of<T>::restore(address)) {
    return memory_of<T>::restore(address);
  }
};

template <class F, class... A>
__AD_GLUE auto invoke(F &&f, A &&...a) -> decltype(std::forward<F>(f)(std::forward<A>(a)...)) {
  return std::forward<F>(f)(std::forward<A>(a)...);
}
template <class M, class C, class O, class... A>
__AD_GLUE auto invoke(M C::*method, O &&object, A &&...a)
    -> decltype((std::forward<O>(object).*method)(std::forward<A>(a)...)) {
  return (std::forward<O>(object).*method)(std::forward<A>(a)...);
}
template <class M, class C, class O, class... A>
__AD_GLUE auto invoke(M C::*method, O &&pointer, A &&...a) -> decltype(((*pointer).*method)(std::forward<A>(a)...)) {
  return ((*pointer).*method)(std::forward<A>(a)...);
}

struct not_callable {};
template <class... A>
auto try_call(int) -> bare<decltype(__ad::invoke(carrier<A>::receive(std::declval<typename carrier<A>::type>())...))>;
template <class... A> not_callable try_call(...);
template <class... A> using result_of = decltype(__ad::try_call<A...>(0));

template <class R> using tangent_of = either<std::is_floating_point<R>::value || is_object<R>::value, R, void>;

// A tangent gets its reals and its storage, but not the keys or tags by which other containers find them.
template <class R> auto is_array_of_reals(R *r) -> std::is_floating_point<bare<decltype(*r->data())>>;
std::false_type is_array_of_reals(...);
template <class R>
using can_be_tangent =
    either<std::is_trivially_destructible<R>::value, std::true_type, decltype(__ad::is_array_of_reals((R *)nullptr))>;

template <class A> struct is_marked : std::false_type {};
template <class T, class S> struct is_marked<with_shadow<T, S>> : std::true_type {};
template <class... A> struct any_marked : std::false_type {};
template <class A, class... Rest>
struct any_marked<A, Rest...> : either<is_marked<bare<A>>::value, std::true_type, any_marked<Rest...>> {};

// What an argument has to do with containers: nothing, unless it is a marked object that may own some.
template <class A, class = void> struct owner {
  static constexpr bool exists = false, has_seeds = false;
  __AD_LAYER static int fit(fitting &, A &) noexcept { return 0; }
  __AD_LAYER static int check(A &) noexcept { return 0; }
  __AD_LAYER static int announce(typename carrier<A>::type) noexcept { return 0; }
  template <class Visitor> __AD_GLUE static int visit(Visitor &, typename carrier<A>::type, const void *) noexcept { return 0; }
  template <class Visitor> __AD_LAYER static int visit_shadow(Visitor &, A &) noexcept { return 0; }
};
#if !defined(__CUDA__) && !defined(__HIP__)
// Behind a pointer, only the first object is known to exist.
template <class T> using known_part = either<std::extent<bare<T>>::value != 0, bare<T>, bare<typename memory_of<T>::element>>;
template <class T, class S>
struct owner<with_shadow<T, S>, only_if<is_complete<known_part<T>>::value && owns<typename std::remove_all_extents<known_part<T>>::type>::value>> {
  using element = typename with_shadow<T, S>::element;
  using shadow_element = typename with_shadow<T, S>::shadow_element;
  using whole = known_part<T>;
  static constexpr bool is_whole = std::is_same<whole, bare<T>>::value;
  static constexpr bool exists = true, has_seeds = is_whole && !std::is_const<element>::value;
  static int fit(fitting &all, with_shadow<T, S> &pair) {
    if (pair.value && pair.shadow)
      all.fit(*(const whole *)pair.value, *(const whole *)pair.shadow, pair.at, !std::is_const<shadow_element>::value, !std::is_const<element>::value);
    return 0;
  }
  // Where the shadow cannot be fitted for a time, it must fit as it is.
  static int check(with_shadow<T, S> &pair) {
    fitting all(nullptr, 0, true, false);
    if (pair.value && pair.shadow) all.fit(*(const whole *)pair.value, *(const whole *)pair.shadow, pair.at, false, false);
    return 0;
  }
  __AD_GLUE static int announce(element *value) {
    announcer visitor;
    if (is_whole) walk<announcer>{visitor}((const whole *)nullptr, *(const whole *)value);
    return 0;
  }
  template <class Visitor> __AD_GLUE static int visit(Visitor &visitor, element *value, const void *shadow) {
    if (has_seeds) walk<Visitor>{visitor}((const whole *)value, *static_cast<const whole *>(shadow));
    return 0;
  }
  template <class Visitor> static int visit_shadow(Visitor &visitor, with_shadow<T, S> &pair) {
    if (!is_whole && !std::is_const<element>::value) visitor.unknown();
    return visit(visitor, nullptr, pair.shadow);
  }
  static bool has_pointers(with_shadow<T, S> &pair) {
    pointer_finder finder;
    if (pair.shadow) walk<pointer_finder>{finder}((const whole *)nullptr, *(const whole *)pair.shadow);
    return finder.has_found;
  }
};
#endif

template <class A> __AD_LAYER const void *shadow_of(A &) noexcept { return nullptr; }
template <class T, class S> __AD_LAYER const void *shadow_of(with_shadow<T, S> &pair) noexcept { return pair.shadow; }
template <class A> auto has_pointers(A &pair, rank<2>) -> decltype(owner<A>::has_pointers(pair)) { return owner<A>::has_pointers(pair); }
template <class T, class S> bool has_pointers(with_shadow<T, S> &, rank<1>) {
  return !std::is_floating_point<typename std::remove_all_extents<typename with_shadow<T, S>::element>::type>::value;
}
template <class A> bool has_pointers(A &, rank<0>) { return false; }
inline bool any_of(std::initializer_list<bool> all) {
  bool any = false;
  for (bool one : all) any |= one;
  return any;
}

using in_order = int[];
template <class A> using shadow_address = either<(sizeof(bare<A> *) > 0), const void *, void>;
template <class... A> struct any_owner : std::false_type {};
template <class A, class... Rest> struct any_owner<A, Rest...> : either<owner<A>::exists, std::true_type, any_owner<Rest...>> {};
struct nothing_to_fit {
  template <class... A> __AD_LAYER explicit nothing_to_fit(int, A &...) noexcept {}
};
template <class... A> struct all_fitted {
  const void *shadows[sizeof...(A)];
  fitting all;
  __AD_LAYER explicit all_fitted(int mode, A &...a)
      : shadows{__ad::shadow_of(a)...}, all(shadows, sizeof...(A), __ad::any_of({__ad::has_pointers(a, rank<2>())...}), mode == __AD_FORWARD) {
    (void)in_order{0, owner<A>::fit(all, a)...};
  }
};
template <class... A> using fitted = either<any_owner<A...>::value, all_fitted<A...>, nothing_to_fit>;
template <class... A> struct any_seeds : std::false_type {};
template <class A, class... Rest> struct any_seeds<A, Rest...> : either<owner<A>::has_seeds, std::true_type, any_seeds<Rest...>> {};

// A request for a call of `A...`, the callable first, that returns R.
template <class R, bool IsObject, class... A> struct request {
  __AD_GLUE static R call(typename carrier<A>::type... a) {
    (void)in_order{0, owner<A>::announce(a)...};
    return __ad::invoke(carrier<A>::receive(a)...);
  }
  __AD_GLUE static void weigh(typename carrier<A>::type... a, shadow_address<A>... shadows, const double *seeds, bool are_all, weighed *sum) {
    __ad_seeds_taken(are_all);
    seed_weigher weigher;
    weigher.next = seeds, weigher.sum = 0;
    if (seeds) (void)in_order{0, owner<A>::visit(weigher, a, shadows)...};
    sum->value = weigher.sum;
  }
  template <class Result> __AD_GLUE static typename std::enable_if<!std::is_void<Result>::value, Result>::type
  call_and_weigh(typename carrier<A>::type... a, shadow_address<A>... shadows, const double *seeds, bool are_all, weighed *sum) {
    Result result = call(a...);
    return weigh(a..., shadows..., seeds, are_all, sum), result;
  }
  template <class Result> __AD_GLUE static only_if<std::is_void<Result>::value>
  call_and_weigh(typename carrier<A>::type... a, shadow_address<A>... shadows, const double *seeds, bool are_all, weighed *sum) {
    call(a...), weigh(a..., shadows..., seeds, are_all, sum);
  }
  __AD_LAYER static R reverse(std::false_type, A &...a) {
    return __ad_request(__AD_REVERSE, &call)(carrier<A>::template send<__AD_REVERSE>(a)...);
  }
  __AD_LAYER static R reverse(std::true_type, A &...a) {
    seed_counter counter;
    (void)in_order{0, owner<A>::visit_shadow(counter, a)...};
    seed_taker taker(counter.has_any ? counter.count : 0);
    if (counter.has_any) (void)in_order{0, owner<A>::visit_shadow(taker, a)...};
    weighed sum, one = {1};
    return __ad_request(__AD_REVERSE, &call_and_weigh<R>)(carrier<A>::template send<__AD_REVERSE>(a)..., __ad::shadow_of(a)...,
        taker.all, counter.sees_all, __ad_wrt<weighed *, weighed *>(__AD_POINTER, __AD_POINTER, &sum, &one));
  }
  __AD_LAYER static R reverse(A &...a) {
    fitted<A...> shadows(__AD_REVERSE, a...);
    return reverse(typename any_seeds<A...>::type(), a...);
  }
  __AD_LAYER static tangent_of<R> forward(A &...a) {
    fitted<A...> shadows(__AD_FORWARD, a...);
    return static_cast<tangent_of<R>>(__ad_request(__AD_FORWARD, &call)(carrier<A>::template send<__AD_FORWARD>(a)...));
  }
};
template <class R, class... A> struct request<R, true, A...> {
  __AD_GLUE static void call(R *result, typename carrier<A>::type... a) {
    *result = __ad::invoke(carrier<A>::receive(a)...);
  }
  static R reverse(A &...) {
    static_assert(!is_object<R>::value, "ad::reverse has no seeds for a returned object: return a real number, or "
                                        "assign the object to an argument that is marked with ad::wrt");
    __ad_needs_adcc();
  }
  __AD_LAYER static R forward(A &...a) {
    static_assert(std::is_default_constructible<R>::value && std::is_move_assignable<R>::value,
                  "ad::forward needs a returned object to be default-constructible and assignable");
    static_assert(can_be_tangent<R>::value, "ad::forward returns an object that owns memory only if that is an array "
                                            "of reals: write others to an argument that is marked with ad::wrt");
    R value = R(), tangent = R();
    fitted<A...> shadows(__AD_FORWARD, a...);
    __ad_request(__AD_FORWARD, &call)(
        __ad_wrt<R *, R *>(__AD_POINTER, __AD_POINTER, __builtin_addressof(value), __builtin_addressof(tangent)),
        carrier<A>::template send<__AD_FORWARD>(a)...);
    return tangent;
  }
};
template <class... A> struct request<not_callable, true, A...> {
  static_assert(sizeof...(A) == 0, "the function cannot be called with these arguments; a marked argument is an "
                                   "lvalue, and const if its shadow is");
  static not_callable reverse(A &...);
  static not_callable forward(A &...);
};
template <class... A> using request_for = request<result_of<A...>, is_object<result_of<A...>>::value, A...>;

} // namespace __ad

namespace ad {

template <class T, class S> __ad::with_shadow<T, S> wrt(T &&value, S &&shadow, __ad::position at = __AD_HERE) noexcept {
  using element = __ad::bare<typename __ad::memory_of<T>::element>;
  using scalar = typename std::remove_all_extents<element>::type;
  static_assert(std::is_floating_point<scalar>::value || __ad::is_object<scalar>::value ||
                    std::is_pointer<scalar>::value || std::is_void<scalar>::value,
                "ad::wrt takes a real number, an object, or a pointer to or array of those: "
                "nothing else has a derivative");
  static_assert(std::is_same<element, __ad::bare<typename __ad::memory_of<S>::element>>::value &&
                    std::is_pointer<typename std::decay<T>::type>::value ==
                        std::is_pointer<typename std::decay<S>::type>::value,
                "ad::wrt needs a shadow of the same type as the value");
  using value_array = typename std::remove_reference<T>::type;
  using shadow_array = typename std::remove_reference<S>::type;
  static_assert(!std::extent<shadow_array>::value || std::extent<shadow_array>::value >= std::extent<value_array>::value,
                "ad::wrt needs a shadow that is as long as its array");
  return {__ad::memory_of<T>::of(value), __ad::memory_of<S>::of(shadow), at};
}

template <class F, class... A> __AD_LAYER __ad::result_of<F, A...> reverse(F &&f, A &&...arguments) {
  static_assert(__ad::any_marked<F, A...>::value, "mark at least one argument with ad::wrt");
  return __ad::request_for<F, A...>::reverse(f, arguments...);
}

template <class F, class... A> __AD_LAYER __ad::tangent_of<__ad::result_of<F, A...>> forward(F &&f, A &&...arguments) {
  static_assert(__ad::any_marked<F, A...>::value, "mark at least one argument with ad::wrt");
  return __ad::request_for<F, A...>::forward(f, arguments...);
}

template <class F> const char *attempt(F f) {
  return ad_try([](void *callable) { (*static_cast<F *>(callable))(); }, &f);
}

} // namespace ad

#include "adcc/jacobians.hpp"
#include "adcc/check.hpp"
#include "adcc/split.hpp"
#include "adcc/offload.hpp"

__AD_END_BOTH_SIDES

#endif
