/* AD_WRT_GLOBAL(f, v, dv) stands for f in a request, and marks a variable that f uses but is not passed. */
#pragma GCC system_header

#ifdef __cplusplus
extern "C"
#endif
__attribute__((nothrow)) __ad_function __ad_wrt_global(__ad_function, int, __SIZE_TYPE__, const void *, void *);

#ifdef __cplusplus
extern "C++" {
namespace __ad {
template <class T> char (&size_with_shadow(const T *, T *))[sizeof(T)];
}
}
#define AD_WRT_GLOBAL(f, v, dv)                                                                                   \
  ((decltype(+(f)))__ad_wrt_global((__ad_function) + (f), __AD_POINTER, sizeof ::__ad::size_with_shadow(&(v), &(dv)), \
                                   &(v), &(dv)))
#else
#define __AD_SIZE_WITH_SHADOW(v, dv)                                             \
  (sizeof(v) + 0 * sizeof(struct {                                               \
                 _Static_assert(__builtin_types_compatible_p(__typeof__(v), __typeof__(dv)), \
                                "the shadow of a global is a variable of the same type");    \
                 int unused;                                                     \
               }))
#define AD_WRT_GLOBAL(f, v, dv) \
  ((__AD_DECAYED(f))__ad_wrt_global((__ad_function)(f), __AD_POINTER, __extension__ __AD_SIZE_WITH_SHADOW(v, dv), &(v), &(dv)))
#endif
