// ad::offload(f, n, args...) is __ad_offload for any callable. A lambda captures numbers, by value.
#pragma GCC system_header

namespace __ad {
template <class R, class F, class... A> __AD_GLUE R call_at(long index, F f, A... a) { return f(index, a...); }
} // namespace __ad

namespace ad {
template <class F, class... A>
__AD_LAYER auto offload(F f, long count, A... arguments) -> __ad::bare<decltype(f(count, arguments...))> {
  using R = __ad::bare<decltype(f(count, arguments...))>;
  static_assert(std::is_trivially_copyable<F>::value, "ad::offload copies the bytes of its function to the device: "
                                                      "capture only numbers, and pass arrays as AD_IN(p, count)");
  static_assert(std::is_void<R>::value || std::is_same<R, float>::value || std::is_same<R, double>::value,
                "ad::offload sums a float or a double, or else the function returns nothing");
  return __AD_KERNEL((&__ad::call_at<R, F, A...>), count)(0, f, arguments...);
}
} // namespace ad
