/* A shuffle is a linear map between the lanes of a warp. Its transpose gives each lane the sum over those that read it. */
#pragma once

enum mode { INDEXED, UP, DOWN, CROSSED };
enum { LANES = 32 };

#define INTRINSIC(name) __asm__("llvm.nvvm." name)
unsigned own_lane(void) INTRINSIC("read.ptx.sreg.laneid"), ballot(unsigned, bool) INTRINSIC("vote.ballot.sync");
int shuffle_indexed(unsigned, int, int, int) INTRINSIC("shfl.sync.idx.i32"), shuffle_up(unsigned, int, int, int) INTRINSIC("shfl.sync.up.i32"),
    shuffle_down(unsigned, int, int, int) INTRINSIC("shfl.sync.down.i32"), shuffle_crossed(unsigned, int, int, int) INTRINSIC("shfl.sync.bfly.i32");

#define PATTERN unsigned mask, enum mode mode, int by, int width
#define ITS mask, mode, by, width

HELPER int shuffle_int(PATTERN, int x) {
  const int limits = (LANES - width) << 8 | (mode == UP ? 0 : LANES - 1);
  return mode == INDEXED ? shuffle_indexed(mask, x, by, limits) : mode == UP ? shuffle_up(mask, x, by, limits)
         : mode == DOWN  ? shuffle_down(mask, x, by, limits) : shuffle_crossed(mask, x, by, limits);
}

HELPER float shuffle_float(PATTERN, float x) { return __builtin_bit_cast(float, shuffle_int(ITS, __builtin_bit_cast(int, x))); }

HELPER double shuffle_double(PATTERN, double x) {
  union halves bits = {x};
  return bits.low = shuffle_int(ITS, bits.low), bits.high = shuffle_int(ITS, bits.high), bits.whole;
}

HELPER int source_of(int lane, enum mode mode, int by, int width) {
  const int first = lane & -width, wanted = mode == UP ? lane - by : mode == DOWN ? lane + by : lane ^ by;
  return mode == INDEXED ? first + (by & (width - 1)) : (mode == UP ? wanted >= first : wanted < first + width) ? wanted : lane;
}

#define SHUFFLES(real, letter)                                                                                            \
  /* Lanes that have exited may be in the mask, and each lane may shuffle in its own way. The usual cases are quick. */   \
  HELPER real gather_##real(PATTERN, real x) {                                                                            \
    by &= LANES - 1;                                                                                                      \
    const unsigned lane = own_lane(), present = ballot(mask, true), source = source_of(lane, mode, by, width);            \
    const int way = by | width << 8;                                                                                      \
    const bool is_uniform = ballot(mask, shuffle_int(mask, INDEXED, __builtin_ctz(present), LANES, way) == way) == present; \
    if (is_uniform && mode != INDEXED && by < width) {                                                                    \
      const enum mode back = mode == UP ? DOWN : mode == DOWN ? UP : mode;                                                \
      const unsigned reader = source_of(lane, back, by, width);                                                           \
      const real other = shuffle_##real(mask, back, by, width, x);                                                        \
      return (reader != lane && present >> reader & 1 ? other : 0) + (source == lane ? x : 0);                            \
    }                                                                                                                     \
    if (is_uniform && mode == INDEXED && present == ~0u) {                                                                \
      for (int step = 1; step < width; step *= 2) x += shuffle_##real(mask, CROSSED, step, LANES, x);                     \
      return source == lane ? x : 0;                                                                                      \
    }                                                                                                                     \
    real sum = 0;                                                                                                         \
    for (unsigned left = present; left; left &= left - 1) {                                                               \
      const real term = shuffle_##real(mask, INDEXED, __builtin_ctz(left), LANES, x);                                     \
      sum += (unsigned)shuffle_int(mask, INDEXED, __builtin_ctz(left), LANES, source) == lane ? term : 0;                 \
    }                                                                                                                     \
    return sum;                                                                                                           \
  }                                                                                                                       \
                                                                                                                          \
  static real real##_varying(PATTERN, bool is_transposed, real x);                                                        \
  static void real##_value(PATTERN, bool is_transposed, const real *x, real *y) {                                         \
    *y = is_transposed ? gather_##real(ITS, *x) : shuffle_##real(ITS, *x);                                                \
  }                                                                                                                       \
  static void real##_forward(PATTERN, bool is_transposed, const real *x, real *dx, real *y, real *dy) {                   \
    *y = real##_varying(ITS, is_transposed, *x), *dy = real##_varying(ITS, is_transposed, *dx);                           \
  }                                                                                                                       \
  static void real##_reverse(PATTERN, bool is_transposed, const real *x, real *dx, real *y, real *dy) {                   \
    *dx += real##_varying(ITS, !is_transposed, *dy);                                                                      \
  }                                                                                                                       \
  /* Another lane may be at another call, whose value is active even if this one's is not. */                             \
  static real real##_varying(PATTERN, bool is_transposed, real x) {                                                       \
    real y = 0;                                                                                                           \
    ad_apply(real##_value, real##_forward, real##_reverse, ITS, is_transposed, __AD_ARRAY(__AD_READS | __AD_REMOTE, &x, 1), \
             __AD_ARRAY(__AD_WRITES | __AD_REMOTE, &y, 1));                                                               \
    return y;                                                                                                             \
  }                                                                                                                       \
  SHUFFLE(real, INDEXED, _Z11__shfl_syncj##letter##ii) SHUFFLE(real, UP, _Z14__shfl_up_syncj##letter##ji)                 \
  SHUFFLE(real, DOWN, _Z16__shfl_down_syncj##letter##ji) SHUFFLE(real, CROSSED, _Z15__shfl_xor_syncj##letter##ii)

#define SHUFFLE(real, mode, symbol)                                                                                       \
  real symbol(unsigned, real, int, int);                                                                                  \
  static real real##_##mode(unsigned mask, real x, int by, int width) { return real##_varying(mask, mode, by, width, false, x); } \
  __AD_RULE(symbol, real##_##mode, 0, __AD_WHOLE_BODY);

SHUFFLES(float, f)
SHUFFLES(double, d)
