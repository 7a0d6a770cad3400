/* The models of FFTW 3, in `double` or with SINGLE in `float`, by the names of C and of old Fortran. */
#include "derivatives.h"

#pragma clang diagnostic ignored "-Wunused-parameter"

/* A transform is two rules. The first has the values, and may destroy its input, which no plan tells. The second has the
 * derivatives, and only reads its input, which threads may therefore share. */

#define WITH_SHADOWS real *in, real *din, real *out, real *dout

static void values(const struct transform *t, long plan, real *in, real *out) {
  run(t->shape, plan, in + extent(t, false, true), out + extent(t, true, true));
}
static void values_forward(const struct transform *t, long plan, WITH_SHADOWS) { values(t, plan, in, out); }
static void values_reverse(const struct transform *t, long plan, WITH_SHADOWS) {}

static void slopes(const struct transform *t, bool is_in_place, long keepsakes, real *in, real *out) {}
static void slopes_forward(const struct transform *t, bool is_in_place, long keepsakes, WITH_SHADOWS) {
  transform_derivatives(false, t, is_in_place, keepsakes, din, dout);
}
static void slopes_reverse(const struct transform *t, bool is_in_place, long keepsakes, WITH_SHADOWS) {
  transform_derivatives(true, t, is_in_place, keepsakes, din, dout);
}

#define SIDE(mark, array, is_output) \
  mark(array - extent(t, is_output, true), extent(t, is_output, true) + extent(t, is_output, false))

HELPER void execute(const struct transform *t, struct plan *plan, real *in, real *out) {
  if (!t->count) return;
  ad_apply(values, values_forward, values_reverse, AD_CONST(t, 1), (long)plan, SIDE(AD_INOUT, in, false), SIDE(AD_INOUT, out, true));
  ad_apply(slopes, slopes_forward, slopes_reverse, AD_CONST(t, 1), in == out, __adcc_library_keepsakes(), SIDE(AD_IN, in, false),
           SIDE(AD_INOUT, out, true));
}

HELPER void read_or_stop(struct plan *plan, struct transform *t) {
  if (!READ_PLAN(plan, t))
    __adcc_stop_if_active(NULL, "this plan has no derivative: it must be one of FFTW 3.3 itself, for one process, with fewer than "
                                "12 dimensions, and with each complex number's parts side by side");
}

HELPER void execute_own(struct plan *plan) {
  struct transform t;
  read_or_stop(plan, &t);
  char **arrays = plan->problem->arrays;
  execute(&t, plan, __adcc_library_marked(untagged(arrays[index_of(t.shape, false)])),
          __adcc_library_marked(untagged(arrays[index_of(t.shape, true)])));
}

HELPER void execute_new(struct plan *plan, real *in, real *out) {
  struct transform t;
  read_or_stop(plan, &t);
  execute(&t, plan, in, out);
}

void MODEL_OF(NAME(execute))(struct plan *plan) { execute_own(plan); }
void MODEL_OF(LEGACY(execute))(struct plan **plan) { execute_own(*plan); }
void MODEL_OF(LEGACY(destroy_plan))(struct plan **plan) { NAME(destroy_plan)(*plan); }

#define ON_NEW_ARRAYS(name)                                                                                 \
  void MODEL_OF(NAME(name))(struct plan *plan, real *in, real *out) { execute_new(plan, in, out); }         \
  void MODEL_OF(LEGACY(name))(struct plan **plan, real *in, real *out) { execute_new(*plan, in, out); }
ON_NEW_ARRAYS(execute_dft)
ON_NEW_ARRAYS(execute_dft_r2c)
ON_NEW_ARRAYS(execute_dft_c2r)
ON_NEW_ARRAYS(execute_r2r)

/* FFTW's allocator is the C library's. */
void *MODEL_OF(NAME(malloc))(size_t bytes) { return aligned_alloc(64, (bytes + 63) / 64 * 64); }
real *MODEL_OF(NAME(alloc_real))(size_t count) { return aligned_alloc(64, (count * sizeof(real) + 63) / 64 * 64); }
real *MODEL_OF(NAME(alloc_complex))(size_t count) { return aligned_alloc(64, (2 * count * sizeof(real) + 63) / 64 * 64); }
void MODEL_OF(NAME(free))(void *block) { free(block); }

/* What the library stores counts as text, and what a rule returns as an address. */
static struct plan *as_plan(long address) { return (struct plan *)address; }

/* Stores the arrays in a new plan once more, where the engine sees it, so that their shadows are found through the plan. */
HELPER struct plan *show_arrays(struct plan *plan, real *in, real *out) {
  struct transform t;
  if (!plan || !READ_PLAN(plan, &t)) return plan;
  char **first = &plan->problem->arrays[index_of(t.shape, false)], **second = &plan->problem->arrays[index_of(t.shape, true)];
  *first = (char *)in + ((uintptr_t)*first & 3), *second = (char *)out + ((uintptr_t)*second & 3);
  return plan;
}

/* A planner's parameters before, between and after its arrays are words, of which it reads what it needs. */
#define WORDS_0(word, tag)
#define WORDS_1(word, tag) word tag##1,
#define WORDS_2(word, tag) WORDS_1(word, tag) word tag##2,
#define WORDS_3(word, tag) WORDS_2(word, tag) word tag##3,
#define WORDS_4(word, tag) WORDS_3(word, tag) word tag##4,
#define WORDS_6(word, tag) WORDS_4(word, tag) word tag##5, word tag##6,
#define WORDS_8(word, tag) WORDS_6(word, tag) word tag##7, word tag##8,
#define LIST(word, array, before, between, after) \
  WORDS_##before(word, a) array in, WORDS_##between(word, b) array out, WORDS_##after(word, c) word flags

#define C_PLANNER(name, ...)                                                                                               \
  NOTHROW struct plan *NAME(name)();                                                                                       \
  struct plan *MODEL_OF(NAME(name))(LIST(long, real *, __VA_ARGS__)) { return show_arrays(NAME(name)(LIST(, , __VA_ARGS__)), in, out); }
#define LEGACY_PLANNER(name, ...)                                                           \
  NOTHROW void LEGACY(name)();                                                              \
  void MODEL_OF(LEGACY(name))(struct plan **plan, LIST(void *, real *, __VA_ARGS__)) {      \
    long made;                                                                              \
    LEGACY(name)(&made, LIST(, , __VA_ARGS__));                                             \
    *plan = show_arrays(ad_apply(as_plan, 0, 0, made), in, out);                            \
  }
#define PLANNER(name, ...) C_PLANNER(name, __VA_ARGS__) LEGACY_PLANNER(name, __VA_ARGS__)

/* The counts are of the signs or kinds that come before the flags: for one, two and three dimensions, and after strides. */
#define PLANNERS(name, one, two, three, after_strides)                                                           \
  PLANNER(plan_##name##_1d, 1, 0, one) PLANNER(plan_##name##_2d, 2, 0, two) PLANNER(plan_##name##_3d, 3, 0, three) \
  PLANNER(plan_##name, 2, 0, one) PLANNER(plan_many_##name, 3, 3, after_strides)                                 \
  C_PLANNER(plan_guru_##name, 4, 0, one) C_PLANNER(plan_guru64_##name, 4, 0, one) LEGACY_PLANNER(plan_guru_##name, 8, 0, one)
PLANNERS(dft, 1, 1, 1, 4)
PLANNERS(dft_r2c, 0, 0, 0, 3)
PLANNERS(dft_c2r, 0, 0, 0, 3)
PLANNERS(r2r, 1, 2, 3, 4)
