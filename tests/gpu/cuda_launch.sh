#!/bin/bash
# A derivative of a CUDA kernel launches as its original does, and all of CUDA's maths and loads keep their tangents.
source "$(dirname "$0")/kernels/kernels.bash"
needs_cuda
compile() { adcxx -O2 -w --cuda-path="$cuda" --offload-arch=sm_90 --offload-device-only -S "$@" -o k.ptx; }

cat > steps.cu <<'END'
#include <ad.h>
__global__ void BOUNDS steps(const double *p, double *y) {
  __shared__ double cells[SHARED];
  double u = p[threadIdx.x], v = 0, own[LOCAL];
#pragma unroll
  for (int s = 0; s < 16; s++) v -= 0.1 * u * u * u, u += 0.1 * v * v;
  for (int k = 0; k < LOCAL; k++) own[k] = k * u;
  cells[threadIdx.x] = own[threadIdx.x % LOCAL];
  __syncthreads();
  y[threadIdx.x] = cells[threadIdx.x ^ 1];
}
__global__ void adjoint(const double *p, double *dp, double *y, double *dy) { __ad_reverse(steps, AD_WRT(p, dp), AD_WRT(y, dy)); }
END
most_registers() { "$cuda/bin/ptxas" -v -arch=sm_90 k.ptx -o k.cubin 2>&1 | awk '/Used/ { print $5 }' | sort -n | tail -1; }
compile -DBOUNDS= -DSHARED=1024 -DLOCAL=2 steps.cu
[ "$(most_registers)" -le 64 ]
compile -DBOUNDS='__launch_bounds__(128)' -DSHARED=1024 -DLOCAL=2 steps.cu
[ "$(grep -c '\.maxntid 128' k.ptx)" = 2 ]
refuses 'steps.cu:12:.*needs 64000 bytes of shared memory, and can have 49152' compile -DBOUNDS= -DSHARED=4000 -DLOCAL=2 steps.cu
refuses 'steps.cu:12:.*needs [0-9]+ bytes for each thread' compile -DBOUNDS= -DSHARED=1024 -DLOCAL=70000 steps.cu

# Each call is made on active values, in a kernel of its own, which must then read their tangents.
write() {
    echo '#include <ad.h>'
    local number=0 real call
    while read -r real call; do
        echo "__device__ $real f$((++number))(const $real *x) { $real a = x[0], b = x[1], c, d; int n; return $call; }"
        echo "extern \"C\" __global__ void forward$number($real *x, $real *dx) { *x = __ad_forward(f$number, AD_WRT(x, dx)); }"
        echo "__global__ void reverse$number($real *x, $real *dx) { __ad_reverse(f$number, AD_WRT(x, dx)); }"
    done
}
both() { for call; do echo "double ${call//@/}" && echo "float ${call//@/f}"; done; }
{
    both {acos,acosh,asin,asinh,atan,atanh,cbrt,cos,cosh,cospi,cyl_bessel_i0,cyl_bessel_i1,erf,erfc,erfcinv,erfcx,erfinv}'@(a)' \
        {exp,exp10,exp2,expm1,fabs,j0,j1,lgamma,log,log10,log1p,log2,normcdf,normcdfinv,rcbrt,rsqrt,sin,sinh,sinpi,sqrt}'@(a)' \
        {tan,tanh,tgamma,y0,y1}'@(a)' {atan2,copysign,fdim,fdivide,fmax,fmin,fmod,hypot,nextafter,pow,remainder,rhypot}'@(a, b)' \
        {max,min}'(a, b)' {fma,norm3d,rnorm3d}'@(a, b, a)' {norm4d,rnorm4d}'@(a, b, a, b)' {norm,rnorm}'@(2, x)' {jn,yn}'@(2, a)' \
        {ldexp,scalbn,scalbln}'@(a, 3)' 'frexp@(a, &n)' 'modf@(a, &c)' 'remquo@(a, b, &n)' '(sincos'{,pi}'@(a, &c, &d), c * d)' \
        'a * '{ceil,floor,ilogb,llrint,llround,logb,lrint,lround,nearbyint,rint,round,trunc}'@(b)' \
        'a * '{isfinite,isinf,isnan,signbit}'(b)' {__ldg,__ldcg,__ldcs,__ldcv}'(x)' '(__stwt(&c, a), c)' \
        '__shfl'{,_up,_down,_xor}'_sync(~0u, a, 1)'
    printf 'double %s\n' __d{add,sub,mul,div}_r{n,z,u,d}'(a, b)' __d{rcp,sqrt}_r{n,z,u,d}'(a)' __fma_r{n,z,u,d}'(a, b, a)' \
        __double2float_r{n,z,u,d}'(a)' 'a * __double2'{int,uint,ll,ull}_r{n,d}'(b)' '__longlong_as_double(__double_as_longlong(a))' \
        '__ldcs((const double2 *)x).y'
    printf 'float %s\n' __f{add,sub,mul,div}_r{n,z,u,d}'(a, b)' __f{rcp,sqrt}_r{n,z,u,d}'(a)' __fmaf_{,ieee_}r{n,z,u,d}'(a, b, a)' \
        __{cos,exp10,exp,log10,log2,log,sin,tan,saturate}'f(a)' '__frsqrt_rn(a)' __{pow,fdivide}'f(a, b)' '(__sincosf(a, &c, &d), c * d)' \
        'a * __float2'{int,uint,ll,ull}_r{z,u}'(b)' '__int_as_float(__float_as_int(a))' __ld{g,cg}'((const float4 *)x).z'
} > calls.txt
write < calls.txt > maths.cu
compile maths.cu
"$cuda/bin/ptxas" -O0 -arch=sm_90 k.ptx -o k.cubin
for number in $(seq "$(wc -l < calls.txt)"); do
    grep -q "ld.param.*forward${number}_param_1" k.ptx || fail "no tangent through $(sed -n ${number}p calls.txt)"
done
