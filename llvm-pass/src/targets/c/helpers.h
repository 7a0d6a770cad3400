/* The pieces that an emitted file may start with. Each paragraph defines the name in its first line, and is copied if
 * that name is used. `$T` is a real type and `$S` the suffix of its functions in <math.h>. */

// MAY_ALIAS
/* Memory that is read as one type may have been written as another. */
#ifdef __GNUC__
#define MAY_ALIAS __attribute__((may_alias))
#else
#define MAY_ALIAS
#endif

// SHARED
/* A variable that gives way to the model's own, if that is linked too. */
#ifdef __GNUC__
#define SHARED __attribute__((weak))
#else
#define SHARED
#endif

// ALIGNED
#ifdef __GNUC__
#define ALIGNED(bytes) __attribute__((aligned(bytes)))
#else
#define ALIGNED(bytes)
#endif

// INDEPENDENT
/* No iteration of the next loop touches memory that another writes. */
#if defined __GNUC__ && !defined __clang__
#define INDEPENDENT _Pragma("GCC ivdep")
#else
#define INDEPENDENT
#endif

// int128
__extension__ typedef __int128 int128;

// uint128
__extension__ typedef unsigned __int128 uint128;

// REINTERPRET
#define REINTERPRET(from, to, ...) (((union { from before; to after; }){__VA_ARGS__}).after)

// times$S
/* A product that is 0 if either factor is, even where the other is infinite or NaN. */
static inline $T times$S($T a, $T b) {
  $T product = a * b;
  return (a == 0) | (b == 0) ? 0 : product;
}

// powi$S
static inline $T powi$S($T base, int64_t exponent) {
  $T power = 1;
  for (int64_t rest = exponent; rest; rest /= 2, base *= base)
    if (rest % 2) power *= base;
  return exponent < 0 ? 1 / power : power;
}

// class_of$S
/* One bit for each kind of number: from bit 0 up the two kinds of NaN, then from -infinity to infinity. */
static inline int class_of$S($T x) {
  int kind = fpclassify(x), size = kind == FP_INFINITE ? 3 : kind == FP_NORMAL ? 2 : kind == FP_SUBNORMAL;
  return kind == FP_NAN ? 2 : signbit(x) ? 32 >> size : 64 << size;
}

// count_ones
static inline int64_t count_ones(int64_t word) {
  int64_t count = 0;
  for (uint64_t rest = (uint64_t)word; rest; rest &= rest - 1) count++;
  return count;
}

// count_digits
static inline int64_t count_digits(int64_t word) {
  int64_t count = 0;
  for (uint64_t rest = (uint64_t)word; rest; rest /= 2) count++;
  return count;
}

// exchange
/* Swaps the tape that is kept between requests. Without atomic operations none is kept. */
static inline void *exchange(void *place, void *tape) {
#ifdef __GNUC__
  return __atomic_exchange_n((void **)place, tape, __ATOMIC_ACQ_REL);
#else
  return (void)place, tape;
#endif
}

// stack_push
/* Arrays of variable length lie in a list on the heap, whose head is at `stack`. */
static inline void *stack_push(void *stack, int64_t bytes) {
  void **block = malloc(16 + (size_t)bytes);
  if (!block) abort();
  *block = *(void **)stack;
  *(void **)stack = block;
  return (char *)block + 16;
}

// stack_pop
static inline void stack_pop(void *stack, void *mark) {
  for (void **head = stack, *block; (block = *head) != mark; free(block)) *head = *(void **)block;
}

// START_ARGUMENTS
#define START_ARGUMENTS(list, last) \
  do { va_list rest; va_start(rest, last); memcpy(list, rest, sizeof rest); va_end(rest); } while (0)
