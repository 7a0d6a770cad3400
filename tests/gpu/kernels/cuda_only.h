// The kernels that need CUDA's warps or its maths.

// The usual reduction: shuffles within each warp, and then an atomic sum.
KERNEL(shuffled) {
  double sum = INDEX < n ? sin(__ldg(x + INDEX)) : 0;
  for (int by = 16; by > 0; by /= 2) sum += __shfl_down_sync(~0u, sum, by) * (1 + 0.1 * sum);
  if (threadIdx.x == 0) atomicAdd(y, sum);
}
DERIVATIVES(shuffled)

// Lanes that have exited, part of a warp, narrow segments, and a source of its own for each lane.
KERNEL(irregular) {
  int i = INDEX, lane = threadIdx.x;
  if (i >= n) return;
  double v = x[i];
  for (int by = 1; by < 8; by *= 2) v += 0.5 * sin(__shfl_up_sync(~0u, v, by, 16));
  v *= 0.2 * __shfl_sync(~0u, v, 1, 8);
  if (lane < 24) v += cos(__shfl_xor_sync(0xffffff, v, 5) * __shfl_sync(0xffffff, v, lane * lane % 7));
  if (lane < 16) v += sin(__shfl_xor_sync(0xffff, v, 8, 8) + __shfl_down_sync(0xffff, v, lane % 3, 16) + __shfl_up_sync(0xffff, v, 0));
  y[i] = v;
}
DERIVATIVES(irregular)

KERNEL(in_step) {
  __shared__ double cells[32];
  int t = threadIdx.x;
  cells[t] = INDEX < n ? x[INDEX] : 1;
  __syncwarp();
  for (int by = 16; by > 0; by /= 2) {
    double next = cells[t] * cos(cells[t ^ by]);
    __syncwarp();
    cells[t] = next;
    __syncwarp();
  }
  if (INDEX < n) y[INDEX] = cells[31 - t];
}
DERIVATIVES(in_step)

__device__ double special(int which, double a, double b) {
  double sides[] = {a, b, a * b}, from_zero[] = {a - 0.3, b}, other;
  int whole;
  switch (which % 15) {
  case 0: return norm(2, from_zero) + sinpi(a) * cospi(b) + (sincospi(a, &b, &other), b * other * other);
  case 1: return rcbrt(a) + erfinv(b - 0.7);
  case 2: return erfcinv(a) + normcdfinv(b / 2);
  case 3: return normcdf(a) + erfcx(b);
  case 4: return 1000 * erfcx(11 + 9 * a);
  case 5: return cyl_bessel_i0(3 * a) * cyl_bessel_i1(b);
  case 6: return rhypot(a, b) + norm3d(a, 2 * b, a * b) + rnorm3d(a * b, a, b);
  case 7: return norm4d(a, b, a * a, a * b) + rnorm4d(a, b, a * a, a * b);
  case 8: return norm(3, sides) + rnorm(2, sides);
  case 9: return lgamma(a) + tgamma(b - 1.25);
  case 10: return __dadd_rn(a, __dmul_ru(a, b)) * __dsub_rz(__ddiv_rd(a, b), __fma_rn(a, b, a * a));
  case 11: return __drcp_rd(a) * __dsqrt_ru(b);
  case 12: return modf(5 * a, &other) * other + frexp(7 * b, &whole) * whole;
  case 13: return remquo(9 * a, b, &whole) + (isnan(a) ? 0 : b * __double2int_rd(3 * a));
  default: return a * __hiloint2double(__double2hiint(b), __double2loint(b));
  }
}

// Its derivatives are second derivatives of those functions.
KERNEL(maths) {
  int i = INDEX;
  if (i + 1 < n) y[i] = special(i, x[i], x[i + 1]) + __ad_forward(special, i, AD_WRT(x[i], 0.3), AD_WRT(x[i + 1], 0.7));
}
DERIVATIVES(maths)
