// The little of HIP's headers that the kernels use, so that the tests need no installation of ROCm.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))

struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);

#define PACKET(type, offset) (*(const type *)((const char *)__builtin_amdgcn_dispatch_ptr() + (offset)))
#define threadIdx (dim3{__builtin_amdgcn_workitem_id_x(), __builtin_amdgcn_workitem_id_y(), 0})
#define blockIdx (dim3{__builtin_amdgcn_workgroup_id_x(), 0, 0})
#define blockDim (dim3{PACKET(unsigned short, 4), PACKET(unsigned short, 6), 1})
#define gridDim (dim3{PACKET(unsigned, 12) / blockDim.x, 1, 1})

__device__ inline void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
__device__ inline double atomicAdd(double *to, double x) {
  return __hip_atomic_fetch_add(to, x, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

#define FROM_OCML(name)                                                          \
  extern "C" __device__ __attribute__((const)) double __ocml_##name##_f64(double); \
  __device__ inline double name(double x) { return __ocml_##name##_f64(x); }
FROM_OCML(sin) FROM_OCML(cos) FROM_OCML(exp) FROM_OCML(log) FROM_OCML(tanh) FROM_OCML(rsqrt)
