// Reverse mode in two halves, for any callable. ad.hpp includes this.
//
//   auto pull_back = ad::record(f, args...);    runs f, with arguments as in ad::reverse
//   pull_back.value()                           what f returned
//   pull_back(seed)                             the reverse sweep, any number of times; the seed is 1 unless given
#pragma GCC system_header

namespace ad {

template <class R> class pullback;

template <> class pullback<void> {
public:
  pullback() noexcept = default;
  explicit pullback(ad_pullback *record) noexcept : record(record) {}
  pullback(pullback &&other) noexcept { *this = std::move(other); }
  pullback &operator=(pullback &&other) noexcept { return std::swap(record, other.record), *this; }
  ~pullback() { ad_release(record); }
  void operator()(double seed = 1) { ad_pull_back(record, seed); }

private:
  ad_pullback *record = nullptr;
};

template <class R> class pullback : public pullback<void> {
public:
  pullback() noexcept = default;
  pullback(ad_pullback *record, R result) noexcept : pullback<void>(record), result(result) {}
  R value() const noexcept { return result; }

private:
  R result = R();
};

} // namespace ad

namespace __ad {

template <class R, class... A> struct split_request {
  __AD_LAYER static R run(ad_pullback **place, A &...a) {
    (void)in_order{0, owner<A>::check(a)...};
    return __ad_request(__ad_recording(place), &request<R, false, A...>::call)(carrier<A>::template send<__AD_REVERSE>(a)...);
  }
  __AD_LAYER static ad::pullback<R> record(std::true_type, A &...a) {
    ad_pullback *made;
    run(&made, a...);
    return ad::pullback<R>(made);
  }
  template <class Value = R> __AD_LAYER static ad::pullback<R> record(std::false_type, A &...a) {
    ad_pullback *made;
    Value value = run(&made, a...);
    return ad::pullback<R>(made, value);
  }
};

} // namespace __ad

namespace ad {

template <class F, class... A> __AD_LAYER pullback<__ad::result_of<F, A...>> record(F &&f, A &&...arguments) {
  using R = __ad::result_of<F, A...>;
  static_assert(__ad::any_marked<F, A...>::value, "mark at least one argument with ad::wrt");
  static_assert(!std::is_same<R, __ad::not_callable>::value, "the function cannot be called with these arguments");
  static_assert(!__ad::is_object<R>::value, "ad::record has no seeds for a returned object");
  return __ad::split_request<R, F, A...>::record(std::is_void<R>(), f, arguments...);
}

} // namespace ad
