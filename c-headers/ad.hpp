// Typed requests for C++11 and later, on top of ad.h.
//
//   ad::reverse(f, args...)    the value of f(args...); adds its gradient to the shadows of the marked arguments
//   ad::forward(f, args...)    the derivative of f(args...) in the direction given by the marked arguments
//   ad::wrt(x, dx)             marks an argument, or f itself, and pairs it with a shadow of the same type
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

__AD_BEGIN_BOTH_SIDES

namespace __ad {

template <class T> using bare = typename std::remove_cv<typename std::remove_reference<T>::type>::type;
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

// A request for a call of `A...`, the callable first, that returns R.
template <class R, bool IsObject, class... A> struct request {
  __AD_GLUE static R call(typename carrier<A>::type... a) { return __ad::invoke(carrier<A>::receive(a)...); }
  __AD_LAYER static R reverse(A &...a) {
    return __ad_request(__AD_REVERSE, &call)(carrier<A>::template send<__AD_REVERSE>(a)...);
  }
  __AD_LAYER static tangent_of<R> forward(A &...a) {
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

template <class T, class S> __ad::with_shadow<T, S> wrt(T &&value, S &&shadow) noexcept {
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
  return {__ad::memory_of<T>::of(value), __ad::memory_of<S>::of(shadow)};
}

template <class F, class... A> __AD_LAYER __ad::result_of<F, A...> reverse(F &&f, A &&...arguments) {
  static_assert(__ad::any_marked<F, A...>::value, "mark at least one argument with ad::wrt");
  return __ad::request_for<F, A...>::reverse(f, arguments...);
}

template <class F, class... A> __AD_LAYER __ad::tangent_of<__ad::result_of<F, A...>> forward(F &&f, A &&...arguments) {
  static_assert(__ad::any_marked<F, A...>::value, "mark at least one argument with ad::wrt");
  return __ad::request_for<F, A...>::forward(f, arguments...);
}

} // namespace ad

#include "adcc/jacobians.hpp"
#include "adcc/check.hpp"
#include "adcc/split.hpp"
#include "adcc/offload.hpp"

__AD_END_BOTH_SIDES

#endif
