/* A transform is linear, so its tangent is the same transform, and its adjoint another one between two scalings. Both run
 * on dense copies, with plans of their own that last as long as the request. */
#pragma once
#include "../../runtime.h"
#include "plans.h"

#pragma clang diagnostic ignored "-Wdeprecated-non-prototype"
NOTHROW struct plan *NAME(plan_guru64_dft)(), *NAME(plan_guru64_dft_r2c)(), *NAME(plan_guru64_dft_c2r)(), *NAME(plan_guru64_r2r)();
NOTHROW void NAME(destroy_plan)(struct plan *), NAME(execute_dft)(struct plan *, real *, real *),
    NAME(execute_dft_r2c)(struct plan *, real *, real *), NAME(execute_dft_c2r)(struct plan *, real *, real *),
    NAME(execute_r2r)(struct plan *, real *, real *);

enum { ESTIMATE = 1 << 6 };

HELPER void run(enum shape shape, long plan, real *in, real *out) {
  if (shape == TO_HALF) NAME(execute_dft_r2c)((struct plan *)plan, in, out);
  else if (shape == FROM_HALF) NAME(execute_dft_c2r)((struct plan *)plan, in, out);
  else if (shape == REAL_TO_REAL) NAME(execute_r2r)((struct plan *)plan, in, out);
  else NAME(execute_dft)((struct plan *)plan, in, out);
}

/* FFTW's planner serves one thread at a time. */
__attribute__((weak, visibility("hidden"))) int __adcc_planner_lock_1;

struct own_plan {
  struct keepsake keepsake;
  struct transform transform;
  bool is_in_place;
  struct plan *plan;
};

static void drop_plan(struct keepsake *keepsake) {
  lock(&__adcc_planner_lock_1), NAME(destroy_plan)(((struct own_plan *)keepsake)->plan), unlock(&__adcc_planner_lock_1);
  free(keepsake);
}

/* An estimate touches no array, and takes over what FFTW has measured for the program. */
static long find_plan(long keepsakes, const struct transform *t, bool is_in_place) {
  struct keepsake **list = (struct keepsake **)keepsakes;
  for (struct keepsake *next = *list; next; next = next->next) {
    struct own_plan *own = (struct own_plan *)next;
    if (next->drop == drop_plan && own->is_in_place == is_in_place && !memcmp(&own->transform, t, sizeof *t)) return (long)own->plan;
  }
  struct own_plan *own = zeroed(1, sizeof *own);
  *own = (struct own_plan){{*list, drop_plan}, *t, is_in_place};
  *list = &own->keepsake;
  struct dimension all[MOST_DIMENSIONS], *rest = all + t->repeated;
  for (int i = 0; i < t->count; i++)
    all[i] = (struct dimension){t->all[i].n, t->all[i].in >> is_complex(t->shape, false), t->all[i].out >> is_complex(t->shape, true)};
  _Alignas(64) real in[1], out[1];
#define DIMENSIONS t->count - t->repeated, rest, t->repeated, all, in, is_in_place ? in : out
  lock(&__adcc_planner_lock_1);
  own->plan = t->shape == TO_HALF        ? NAME(plan_guru64_dft_r2c)(DIMENSIONS, ESTIMATE)
              : t->shape == FROM_HALF    ? NAME(plan_guru64_dft_c2r)(DIMENSIONS, ESTIMATE)
              : t->shape == REAL_TO_REAL ? NAME(plan_guru64_r2r)(DIMENSIONS, t->kinds + t->repeated, ESTIMATE)
                                         : NAME(plan_guru64_dft)(DIMENSIONS, t->shape == COMPLEX_FORWARD ? -1 : 1, ESTIMATE);
  unlock(&__adcc_planner_lock_1);
  if (!own->plan) fail("FFTW has no plan for the derivative of a transform");
  return (long)own->plan;
}

/* The factors along a dimension: of its first element, of the one at `other`, and of the rest. */
struct scaling { real first, special, rest; long other; };

/* The transpose of a transform is its partner, with the seeds or the results scaled. A complex one is its own partner,
 * between two conjugations. */
HELPER struct scaling scaling_of(const struct transform *t, bool of_seeds, int i) {
  long n = t->all[i].n, middle = n % 2 ? -1 : n / 2;
  bool is_last = i == t->count - 1;
  enum kind kind = t->shape == REAL_TO_REAL ? t->kinds[i] : t->shape < TO_HALF || !is_last ? DHT : t->shape == TO_HALF ? R2HC : HC2R;
  if (kind == R2HC && of_seeds) return (struct scaling){1, 1, 0.5, middle};
  if (kind == HC2R && !of_seeds) return (struct scaling){1, 1, 2, middle};
  if (kind == REDFT00) return (struct scaling){1, 1, of_seeds ? 0.5 : 2, n - 1};
  if (kind == (of_seeds ? REDFT10 : REDFT01)) return (struct scaling){of_seeds ? 2 : 0.5, 1, 1, -1};
  if (kind == (of_seeds ? RODFT10 : RODFT01)) return (struct scaling){1, of_seeds ? 2 : 0.5, 1, n - 1};
  return (struct scaling){1, 1, 1, -1};
}

HELPER real factor_at(struct scaling scaling, long i) { return i == scaling.other ? scaling.special : i ? scaling.rest : scaling.first; }

/* The transform, or its partner, on dense arrays. Sets the reals of each side. */
HELPER struct transform dense(const struct transform *t, bool is_partner, long reals[2]) {
  static const enum kind partners[] = {HC2R, R2HC, DHT, REDFT00, REDFT10, REDFT01, REDFT11, RODFT00, RODFT10, RODFT01, RODFT11, REPEATED};
  struct transform own = *t;
  if (is_partner && (t->shape == TO_HALF || t->shape == FROM_HALF)) own.shape = t->shape == TO_HALF ? FROM_HALF : TO_HALF;
  reals[0] = 1 + is_complex(own.shape, false), reals[1] = 1 + is_complex(own.shape, true);
  for (int i = t->count - 1; i >= 0; i--) {
    own.all[i].in = reals[0], own.all[i].out = reals[1];
    reals[0] *= length(&own, false, i), reals[1] *= length(&own, true, i);
    if (is_partner && t->shape == REAL_TO_REAL) own.kinds[i] = partners[t->kinds[i]];
  }
  return own;
}

enum move { TAKE_TANGENTS, GIVE_TANGENTS, TAKE_SEEDS, GIVE_ADJOINTS };

/* Moves one side's derivatives between the program's array and a dense one. */
HELPER void move(enum move move, const struct transform *t, real *array, real *restrict dense) {
  bool is_output = move == GIVE_TANGENTS || move == TAKE_SEEDS, is_reverse = move >= TAKE_SEEDS;
  int last = t->count - 1, parts = 1 + is_complex(t->shape, is_output);
  long rows = 1, n = length(t, is_output, last), step = stride(t, is_output, last);
  for (int i = 0; i < last; i++) rows *= length(t, is_output, i);
  struct scaling along = scaling_of(t, is_output, last);
  real sign = t->shape < TO_HALF ? -1 : 1;
  for (long row = 0; row < rows; row++, dense += n * parts) {
    real *line = array, factor = 1;
    for (long i = last - 1, rest = row; i >= 0; rest /= length(t, is_output, i--)) {
      line += rest % length(t, is_output, i) * stride(t, is_output, i);
      factor *= factor_at(scaling_of(t, is_output, i), rest % length(t, is_output, i));
    }
    for (long i = 0; i < n; i++)
      for (int part = 0; part < 2; part++) {
        if (part == parts) break;
        real *own = &line[i * step + part], *packed = &dense[i * parts + part];
        real weight = is_reverse ? factor * factor_at(along, i) * (part ? sign : 1) : 1;
        if (move == TAKE_TANGENTS) *packed = *own;
        if (move == GIVE_TANGENTS) *own = *packed;
        if (move == TAKE_SEEDS) *packed = *own * weight, *own = 0;
        if (move == GIVE_ADJOINTS) *own += *packed * weight;
      }
  }
}

/* Fresh pages would cost as much as the transform, so the latest room is kept for the next. An outer request takes its own. */
struct room { size_t bytes; _Alignas(64) real reals[]; };
__attribute__((weak, visibility("hidden"))) struct room *__adcc_spare_room_1;
static bool shortcut_for_spare_room(void) { return true; }

HELPER struct room *swap_spare(struct room *room) {
  return shortcut_for_spare_room() ? __atomic_exchange_n(&__adcc_spare_room_1, room, __ATOMIC_ACQ_REL) : room;
}

HELPER struct room *take_room(size_t bytes) {
  struct room *room = swap_spare(NULL);
  if (room && room->bytes >= bytes) return room;
  free(room);
  if (!(room = aligned_alloc(64, sizeof *room + bytes))) fail("out of memory while computing a derivative");
  return room->bytes = bytes, room;
}

/* `in` and `out` are the derivatives of the lowest reals of each side. */
HELPER void transform_derivatives(bool is_reverse, const struct transform *t, bool is_in_place, long keepsakes, real *in, real *out) {
  long reals[2];
  struct transform own = dense(t, is_reverse, reals);
  is_in_place &= reals[0] == reals[1] && own.shape != TO_HALF && own.shape != FROM_HALF;
  long apart = is_in_place ? 0 : (reals[0] + 15) / 16 * 16;
  struct room *room = take_room((apart + (reals[1] + 15) / 16 * 16) * sizeof(real));
  real *from = room->reals, *to = from + apart;
  long plan = ad_apply(find_plan, 0, 0, keepsakes, AD_CONST(&own, 1), is_in_place);
  in += extent(t, false, true), out += extent(t, true, true);
  move(is_reverse ? TAKE_SEEDS : TAKE_TANGENTS, t, is_reverse ? out : in, from);
  run(own.shape, plan, from, to);
  move(is_reverse ? GIVE_ADJOINTS : GIVE_TANGENTS, t, is_reverse ? in : out, to);
  free(swap_spare(room));
}
