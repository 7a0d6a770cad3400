// Clears the bytes of a shadow that hold no value: those of an empty optional, and of a variant's other alternatives.
// The function may put a real at that place in the marked object, and reverse mode would take them for its seed.
#pragma GCC system_header

namespace __ad {

struct vacancy_clearer : every_container {
  template <class T> void real(const T *, T &) {}
  template <class C> bool array(const C *, C &) { return std::is_class<element_of<C>>::value; }

#if __cplusplus >= 201703L
  template <class O, class T = typename O::value_type>
  auto take_over(O &optional)
      -> decltype(only_if<std::is_trivially_copyable<T>::value && std::is_default_constructible<T>::value>(),
                  optional.reset(), void(optional.has_value()), void(*optional)) {
    if (optional.has_value()) return walk<vacancy_clearer>{*this}((const T *)nullptr, *optional);
    optional.emplace(), __builtin_memset((void *)__builtin_addressof(*optional), 0, sizeof(T)), optional.reset();
  }

  template <template <class...> class V, class... T>
  auto take_over(V<T...> &variant) -> decltype(void(variant.valueless_by_exception())) {
    std::size_t room = 0;
    ((room = sizeof(T) > room ? sizeof(T) : room), ...);
    if (variant.valueless_by_exception()) return;
    visit(
        [&](auto &held) {
          using Held = bare<decltype(held)>;
          std::size_t kept = std::is_integral<Held>::value || std::is_enum<Held>::value || std::is_empty<Held>::value
                                 ? 0
                                 : sizeof held;
          __builtin_memset((char *)__builtin_addressof(held) + kept, 0, room - kept);
          walk<vacancy_clearer>{*this}((const Held *)nullptr, held);
        },
        variant);
  }
#endif
};

#if __cplusplus >= 201703L && !defined(__CUDA__) && !defined(__HIP__)
template <class T>
auto clear_vacancies(T *shadow, int)
    -> only_if<is_complete<T>::value && std::is_class<typename std::remove_all_extents<T>::type>::value> {
  vacancy_clearer clearer;
  if (shadow) walk<vacancy_clearer>{clearer}((const T *)nullptr, *shadow);
}
#endif
template <class T> __attribute__((__always_inline__)) constexpr int clear_vacancies(T *, long) { return 0; }

} // namespace __ad
