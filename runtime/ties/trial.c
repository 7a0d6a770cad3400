/* Decides a tie when it happens, by running both of its sides in a sandbox. The *special* side is the one that the
 * program takes, and the *general* side the one that it takes nearby.
 *
 * 1. If the tie stays when the reals that it is computed from are nudged, it is no special point.
 * 2. If both leave the same values, also when the reals that are not tested are changed, the general side is taken.
 * 3. If they part too slowly for their slopes to differ, or only by a kink, the special side is right as it is.
 * 4. Otherwise the tie is in doubt.
 *
 * These runs only choose a side. No derivative is ever taken from their differences. */
#include "sandbox.h"

#include <errno.h>

/* A value that the special side may leave otherwise than the general one, since it is put right afterwards. */
struct place {
  char *address; /* becomes null where the sides leave the same bytes */
  size_t bytes;
  char *special;
};

/* The engine lays these out, in `ties/decision.rs`. */
enum leniency { STRICT, NEVER_IN_DOUBT, AS_WRITTEN };
struct question {
  int leniency;
  int flips_left; /* 1 more than how often a loop is still to go on, or 0 if the general side has not been taken */
  double values[2];
  const void *inputs;
  struct place *places;
  size_t place_count;
};
struct answer {
  int is_general, flips_left;
  double doubt;
};

enum run { AT_TIE, ALONG_TIE, FAR_ABOVE, FAR_BELOW, NEAR_ABOVE, NEAR_BELOW, RUNS };
enum { MOST_GAPS = 128, NEARER = 8 };
/* Most doubts do no harm, and a model may have one in each dry cell. */
enum { FAILURES_BEFORE_RESTING = 16, TRIED_WHILE_RESTING = 1024 };

/* A real that the sides leave different in some run: the general side's less the special side's. */
struct gap {
  uintptr_t address;
  double in[RUNS], size[RUNS], rounding;
};

struct trial {
  const struct tie *tie;
  const struct question *question;
  struct sandbox general, special;
  bool has_jump; /* of something that is not a real, or of too much */
  size_t count;
  struct gap gaps[MOST_GAPS];
};

static double larger(double a, double b) { return __builtin_fmax(__builtin_fabs(a), __builtin_fabs(b)); }

static void add_gap(struct trial *t, enum run run, uintptr_t address, enum kind kind, double general, double special) {
  struct gap *gap = t->gaps;
  while (gap < t->gaps + t->count && gap->address != address) gap++;
  if (gap == t->gaps + MOST_GAPS) return (void)(t->has_jump = true);
  if (gap == t->gaps + t->count)
    *gap = (struct gap){address, .rounding = kind == SINGLE || t->tie->is_single ? 0x1p-20 : 0x1p-42}, t->count++;
  gap->in[run] = general - special, gap->size[run] = larger(general, special);
}

static bool is_put_right(const struct question *q, uintptr_t address) {
  for (size_t i = 0; i < q->place_count; i++)
    if (address - ((uintptr_t)q->places[i].address & -UNIT) < q->places[i].bytes) return true;
  return false;
}

/* Notes the gaps between the latest runs. Says whether every difference can be put right. */
static bool compare(struct trial *t, enum run run) {
  const struct sandbox *sides[] = {&t->general, &t->special};
  bool can_put_right = true;
  for (int side = 0; side < 2; side++)
    for (size_t i = 0; i < sides[side]->capacity; i++) {
      const struct unit *unit = &sides[side]->units[i];
      if (unit->kind == UNWRITTEN) continue;
      enum kind other = place_of(sides[!side], unit->address)->kind, kind = other > unit->kind ? other : unit->kind;
      if (kind == CONTINUED || (side && other != UNWRITTEN)) continue;
      char left[2][sizeof(union real)];
      size_t width = width_of(kind);
      for (int by = 0; by < 2; by++) read_bytes(sides[by], left[by], unit->address, width ?: UNIT, kind);
      if (!memcmp(left[0], left[1], least(width ?: UNIT, 10))) continue;
      if (width && get_real(left[0], kind) == get_real(left[1], kind)) continue;
      can_put_right &= is_put_right(t->question, unit->address);
      if (width) add_gap(t, run, unit->address, kind, get_real(left[0], kind), get_real(left[1], kind));
      t->has_jump |= kind == EXACT;
    }
  return can_put_right;
}

static bool run_both(struct trial *t, struct disturbance by, int forced) {
  return run_side(&t->general, t->tie, t->question->inputs, GENERAL, by, forced) &&
         run_side(&t->special, t->tie, t->question->inputs, SPECIAL, by, 0) && !(t->general.raised & ~t->special.raised);
}

static double far_nudge(const struct trial *t) { return t->tie->is_single ? 0x1p-3 : 0x1p-7; }

static bool stays_tied(struct trial *t, double sign) {
  run_side(&t->special, t->tie, t->question->inputs, NEITHER, (struct disturbance){.nudge = sign * far_nudge(t) / NEARER}, 0);
  return t->special.stays_tied;
}

static bool measure_nearby(struct trial *t, enum run run) {
  double nudge = far_nudge(t) / (run >= NEAR_ABOVE ? NEARER : 1) * (run == FAR_BELOW || run == NEAR_BELOW ? -1 : 1);
  return run_both(t, (struct disturbance){.nudge = nudge}, 0) && (compare(t, run), true);
}

/* A value of 0 has no size of its own, so its rounding goes by how fast it grows. */
static bool agree(const struct trial *t, enum run run) {
  for (const struct gap *gap = t->gaps; gap < t->gaps + t->count; gap++) {
    double size = larger(gap->size[run], gap->size[FAR_ABOVE] / far_nudge(t));
    if (!(__builtin_fabs(gap->in[run]) <= gap->rounding * size && __builtin_isfinite(size))) return false;
  }
  return !t->has_jump;
}

static bool agree_along_tie(struct trial *t, int forced) {
  bool has_run = run_both(t, (struct disturbance){.jitter = 0x1p-3}, forced) ||
                 run_both(t, (struct disturbance){.jitter = -0x1p-7}, forced);
  return has_run && (compare(t, ALONG_TIE), agree(t, ALONG_TIE));
}

/* Says how often the general side is taken, which is more than once if it is the next round of a loop, or 0. */
static int try_general(struct trial *t) {
  const struct question *q = t->question;
  struct disturbance none = {0}, nudge = {.nudge = far_nudge(t)};
  /* The slopes need as many rounds to settle as the values do after a disturbance. */
  if (t->tie->ends_loop && !run_side(&t->general, t->tie, q->inputs, GENERAL, nudge, 0)) return 0;
  int forced = t->tie->ends_loop ? t->general.visits + 1 : 0;
  if (!run_both(t, none, forced) || !compare(t, AT_TIE)) return 0;
  int flips = 1 + t->general.flips;
  bool is_changed[q->place_count + 1];
  for (size_t i = 0; i < q->place_count; i++) {
    const struct place *place = &q->places[i];
    uintptr_t address = (uintptr_t)place->address, unit = address & -UNIT;
    is_changed[i] = place_of(&t->general, unit)->kind || place_of(&t->special, unit)->kind;
    if (is_changed[i]) read_bytes(&t->special, place->special, address, place->bytes, EXACT);
  }
  if (!agree(t, AT_TIE) && !(measure_nearby(t, FAR_ABOVE) && agree(t, AT_TIE))) return 0;
  if (!agree_along_tie(t, forced)) return 0;
  for (size_t i = 0; i < q->place_count; i++)
    if (!is_changed[i]) q->places[i].address = NULL;
  return flips;
}

/* Whether a difference falls at least `times` as fast as the nudge does. */
static bool falls(const struct gap *gap, double far, double near, double times) {
  double size = larger(larger(gap->size[FAR_ABOVE], gap->size[FAR_BELOW]), larger(gap->size[NEAR_ABOVE], gap->size[NEAR_BELOW]));
  return __builtin_isfinite(size) && __builtin_fabs(near) <= __builtin_fabs(far) / (NEARER * times) + gap->rounding * size / 8;
}

/* A slope shows in the odd part of a gap. Where the even part is linear and larger, the sides part by a kink. */
static bool has_no_slope(const struct gap *g) {
  double far_odd = g->in[FAR_ABOVE] - g->in[FAR_BELOW], near_odd = g->in[NEAR_ABOVE] - g->in[NEAR_BELOW];
  double far_even = g->in[FAR_ABOVE] + g->in[FAR_BELOW], near_even = g->in[NEAR_ABOVE] + g->in[NEAR_BELOW];
  bool is_kink = !falls(g, far_even, near_even, 2) && __builtin_fabs(near_odd) <= 1.01 * __builtin_fabs(near_even);
  return falls(g, far_even, near_even, 0.25) && (falls(g, far_odd, near_odd, 24) || is_kink);
}

static bool is_special_right(struct trial *t) {
  t->count = 0, t->has_jump = false;
  bool has_above = measure_nearby(t, FAR_ABOVE) && measure_nearby(t, NEAR_ABOVE);
  bool has_below = !t->has_jump && measure_nearby(t, FAR_BELOW) && measure_nearby(t, NEAR_BELOW);
  double times = 0.8;
  for (int order = 0; order < t->tie->order; order++) times *= NEARER;
  for (const struct gap *g = t->gaps; g < t->gaps + t->count; g++) {
    bool is_flat = (!has_above || falls(g, g->in[FAR_ABOVE], g->in[NEAR_ABOVE], times)) &&
                   (!has_below || falls(g, g->in[FAR_BELOW], g->in[NEAR_BELOW], times));
    if (!(has_above && has_below && t->tie->order == 1 ? has_no_slope(g) : is_flat)) return false;
  }
  return (has_above || has_below) && !t->has_jump;
}

/* Returns what `try_general` does, or -1 for a doubt. */
OUTLINE static int judge(const struct tie *tie, const struct question *question) {
  struct trial t;
  t.tie = tie, t.question = question, t.count = 0, t.has_jump = false;
  fenv_t environment;
  int error = errno;
  feholdexcept(&environment), open_sandbox(&t.general), open_sandbox(&t.special);
  bool is_special = !stays_tied(&t, 1) || !stays_tied(&t, -1);
  int flips = is_special ? try_general(&t) : 0;
  if (is_special && !flips && question->leniency == STRICT && !is_special_right(&t)) flips = -1;
  close_sandbox(&t.general), close_sandbox(&t.special), fesetenv(&environment);
  errno = error;
  return flips;
}

static double raise_doubt(struct tie *tie, const double values[2]) {
  static int guard;
  if (!__atomic_load_n(&tie->number, __ATOMIC_ACQUIRE)) {
    lock(&guard);
    if (!tie->number) {
      tie->next = doubted_ties();
      __atomic_store_n(&tie->number, tie->next ? tie->next->number + 1 : 1, __ATOMIC_RELEASE);
      __atomic_store_n(&__adcc_doubted_ties_1, tie, __ATOMIC_RELEASE);
    }
    unlock(&guard);
  }
  for (int i = 0; i < 2; i++) __atomic_store(&tie->values[i], &(double){values[i]}, __ATOMIC_RELAXED);
  return doubt_of(tie);
}

OUTLINE void __adcc_tie_decide(struct tie *tie, const struct question *q, struct answer *answer) {
  *answer = (struct answer){q->flips_left > 1, q->flips_left - (q->flips_left > 1), 0};
  if (q->flips_left || q->leniency == AS_WRITTEN) return;
  unsigned failures = __atomic_load_n(&tie->failures, __ATOMIC_RELAXED);
  bool rests = failures >= FAILURES_BEFORE_RESTING && failures % TRIED_WHILE_RESTING;
  int flips = tie->run && !rests ? judge(tie, q) : -1;
  __atomic_store_n(&tie->failures, flips < 0 ? failures + 1 : 0, __ATOMIC_RELAXED);
  if (flips > 0) *answer = (struct answer){true, flips, 0};
  else if (flips && q->leniency == STRICT) answer->doubt = raise_doubt(tie, q->values);
}
