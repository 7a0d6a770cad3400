// The derivative checker of adcc/check.h, for any callable and with ad::in and ad::out. ad.hpp includes this.
#pragma GCC system_header

#define __AD_DEFINE_CHECK(name, kind)                                                \
  template <class F, class... A> __AD_LAYER double name(F &&f, A &&...arguments) {   \
    std::nullptr_t nowhere = nullptr;                                                \
    return __ad::matrix_request<kind, F, A...>::make(nowhere, nullptr, -1, f, arguments...); \
  }

namespace ad {
__AD_DEFINE_CHECK(check, __AD_CHECK)
__AD_DEFINE_CHECK(check_forward, __AD_CHECK_FORWARD)
__AD_DEFINE_CHECK(check_reverse, __AD_CHECK_REVERSE)
} // namespace ad
