/* Runs a function for every index of a range, on a GPU or on the CPU's threads.
 *
 *   __ad_offload(f, n, args...)    calls f(i, args...) for 0 <= i < n, and returns the sum of its results
 *
 * A pointer argument is marked with its length: AD_IN, AD_OUT or AD_INOUT. */
#ifndef AD_OFFLOAD_H
#define AD_OFFLOAD_H
#pragma GCC system_header

#ifdef __cplusplus
extern "C" {
#endif
/* Forces "cuda", "hip", "opencl" or "cpu". Returns null, or else why that cannot be used. */
const char *ad_device_use(const char *back_end);
/* The back end that ran the last offload, or that the first will run on; and the name of its hardware. */
const char *ad_device_name(void);
const char *ad_device_model(void);

/* Copies memory to the device. Offloads use that copy, and transfer none of it, until it is released. */
void ad_device_keep(const void *start, __SIZE_TYPE__ bytes);
/* Each brings back what the device has written to the kept memory around this address. */
void ad_device_fetch(const void *start);
void ad_device_release(const void *start);

__attribute__((nothrow)) __ad_function __ad_kernel(long count, __ad_function);
#ifdef __cplusplus
}
#define __AD_KERNEL(f, count) ((decltype(+(f)))__ad_kernel(count, (__ad_function)(+(f))))
#else
#define __AD_KERNEL(f, count) ((__AD_DECAYED(f))__ad_kernel(count, (__ad_function)(f)))
#endif

#define __ad_offload(f, count, ...) __AD_AS_DOUBLE(__AD_KERNEL(f, count)(0, ##__VA_ARGS__))

#endif
