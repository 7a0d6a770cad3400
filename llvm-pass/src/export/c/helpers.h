/* The pieces that an emitted file may start with. Each paragraph defines the names in its first line, and is copied if
 * one of them is used. `$T` is a real type and `$S` the suffix of its functions in <math.h>. */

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

// AT_START
/* Runs before `main`. Another compiler needs a definition of this macro. */
#if defined __GNUC__ && !defined AT_START
#define AT_START __attribute__((constructor))
#endif

// ALIGNED
#ifdef __GNUC__
#define ALIGNED(bytes) __attribute__((aligned(bytes)))
#else
#define ALIGNED(bytes)
#endif

// OUTLINED FRAME
/* A function that is seldom run, or that needs a frame of its own below its caller's. */
#ifdef __GNUC__
#define OUTLINED __attribute__((noinline))
#define FRAME() __builtin_frame_address(0)
#else
#define OUTLINED
#define FRAME() ((void *)(char[1]){0})
#endif

// INDEPENDENT
/* No iteration of the next loop touches memory that another writes. */
#if defined __GNUC__ && !defined __clang__
#define INDEPENDENT _Pragma("GCC ivdep")
#else
#define INDEPENDENT
#endif

// double4 mask4 LANE FOUR LOAD4 STORE4 ADD4 SUBTRACT4 MULTIPLY4 DIVIDE4 NEGATE4 EQUAL4 LESS4 AT_MOST4 AND4 OR4 NOT4 CHOOSE4
/* Four iterations of a loop, side by side. A lane of a mask is -1 where a test holds, and else 0. */
#if defined __GNUC__ && !defined ADCC_PLAIN_C
typedef double double4 __attribute__((vector_size(32), aligned(8)));
typedef int64_t mask4 __attribute__((vector_size(32), aligned(8)));
typedef double4 any_double4 __attribute__((may_alias));
#define LANE(a, i) (a)[i]
#define FOUR(type, ...) ((type){__VA_ARGS__})
#define LOAD4(from) (*(const any_double4 *)(from))
#define STORE4(to, a) (*(any_double4 *)(to) = (a))
#define LANEWISE(name, a, operator, b) ((a) operator(b))
#define NEGATE4(a) (-(a))
#define NOT4(m) (~(m))
#define CHOOSE4(m, a, b) __extension__({ mask4 m_ = (m); (double4)((m_ & (mask4)(a)) | (~m_ & (mask4)(b))); })
#else
typedef struct { double lanes[4]; } double4;
typedef struct { int64_t lanes[4]; } mask4;
#define LANE(a, i) (a).lanes[i]
#define FOUR(type, ...) ((type){{__VA_ARGS__}})
#define EACH_LANE(type, name, parameters, value) \
  static inline type name parameters { type all; for (int i = 0; i < 4; i++) all.lanes[i] = value; return all; }
#define OPERATION(type, name, of, sign, operator) EACH_LANE(type, name, (of a, of b), sign(a.lanes[i] operator b.lanes[i]))
OPERATION(double4, add4, double4, +, +) OPERATION(double4, subtract4, double4, +, -)
OPERATION(double4, multiply4, double4, +, *) OPERATION(double4, divide4, double4, +, /)
OPERATION(mask4, equal4, double4, -, ==) OPERATION(mask4, less4, double4, -, <)
OPERATION(mask4, at_most4, double4, -, <=) OPERATION(mask4, and4, mask4, +, &) OPERATION(mask4, or4, mask4, +, |)
EACH_LANE(double4, NEGATE4, (double4 a), -a.lanes[i]) EACH_LANE(mask4, NOT4, (mask4 m), ~m.lanes[i])
EACH_LANE(double4, CHOOSE4, (mask4 m, double4 a, double4 b), m.lanes[i] ? a.lanes[i] : b.lanes[i])
static inline double4 LOAD4(const void *from) { double4 a; memcpy(&a, from, sizeof a); return a; }
static inline void STORE4(void *to, double4 a) { memcpy(to, &a, sizeof a); }
#define LANEWISE(name, a, operator, b) name(a, b)
#endif
#define ADD4(a, b) LANEWISE(add4, a, +, b)
#define SUBTRACT4(a, b) LANEWISE(subtract4, a, -, b)
#define MULTIPLY4(a, b) LANEWISE(multiply4, a, *, b)
#define DIVIDE4(a, b) LANEWISE(divide4, a, /, b)
#define EQUAL4(a, b) LANEWISE(equal4, a, ==, b)
#define LESS4(a, b) LANEWISE(less4, a, <, b)
#define AT_MOST4(a, b) LANEWISE(at_most4, a, <=, b)
#define AND4(a, b) LANEWISE(and4, a, &, b)
#define OR4(a, b) LANEWISE(or4, a, |, b)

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
