/* Reverse mode in two halves. ad.h includes this.
 *
 *   __ad_record(&p, f, args...)    runs f and returns its value, like __ad_reverse, but leaves the shadows alone
 *   ad_pull_back(p, seed)          the reverse sweep, from the seeds in the shadows and this one for the result
 *   ad_release(p)                  frees the record */
#pragma GCC system_header

/* Generated code keeps the rest behind these two. */
typedef struct ad_pullback {
  void (*__ad_pull_back)(struct ad_pullback *, double);
  void (*__ad_release)(struct ad_pullback *);
} ad_pullback;

static __inline__ void ad_pull_back(ad_pullback *p, double seed) { p->__ad_pull_back(p, seed); }
static __inline__ void ad_release(ad_pullback *p) {
  if (p) p->__ad_release(p);
}

/* Stands for the mode of a request. */
#ifdef __cplusplus
extern "C"
#endif
__attribute__((nothrow)) int __ad_recording(ad_pullback **);

#define __ad_record(place, f, ...) __AD_AS_DOUBLE(__AD_REQUEST(__ad_recording(place), f)(__VA_ARGS__))
