/* Decides a tie when it happens, by running both of its sides in a sandbox. The *special* side is the one that the
 * program takes, and the *general* side the one that it takes nearby. The tested value is computed from *leaves*.
 *
 * 1. If the tie stays when its leaves are nudged, it is no special point.
 * 2. If both sides leave the same values, also when the other reals are changed, the general side is taken.
 * 3. If they part too slowly for their slopes to differ, or only by a kink, the special side is right as it is.
 * 4. If they part in proportion to the nudge, the special side gets the slopes that it lacks.
 * 5. Otherwise the tie is in doubt. */
#include "missing_slopes.h"

/* `ties/question.rs` has the same numbers, and the layout. */
enum verdict { AS_WRITTEN, TAKE_GENERAL, ADD_SLOPES, IN_DOUBT, AT_JUMP /* in doubt too */ };
struct answer {
  int verdict;
  double doubt;
};

enum { NEARER = 8 };
/* A model may have the same tie in each dry cell or each step. After a streak of doubts, most are not tried again. After
 * one of general sides, all that is still checked is that the values stay. */
enum { STREAK = 16, TRIED_IN_STREAK = 1024 };

static double far_nudge(const struct trial *t) { return (t->tie->is_single ? 0x1p-3 : 0x1p-7) / (t->is_second_look ? 3 : 1); }

static bool stays_tied(struct trial *t, double sign) {
  run_side(&t->special, t->tie, t->question->inputs, NEITHER, (struct disturbance){.nudge = sign * far_nudge(t) / NEARER});
  return t->special.stays_tied;
}

static bool agree(const struct gaps *gaps) {
  for (const struct gap *gap = gaps->all; gap < gaps->all + gaps->count; gap++)
    if (__builtin_fabs(gap->difference) > gap->slack) return false;
  return !gaps->has_jump;
}

/* Whether the general side skips rounds of a loop at this point, and so is special itself. */
static bool is_cut_short(struct trial *t) {
  size_t steps = t->general.steps;
  struct disturbance beside = {far_nudge(t) / NEARER, .only = ALL_LEAVES};
  return t->tie->leaves && run_side(&t->general, t->tie, t->question->inputs, GENERAL, beside) && t->general.steps != steps;
}

enum scrutiny { VALUES_ONLY, ALONG_TIE, REGULAR_TOO };

static bool is_general_right(struct trial *t, enum scrutiny scrutiny) {
  const struct question *q = t->question;
  struct gaps gaps;
  t->agrees_at_tie = find_gaps(t, (struct disturbance){0}, &gaps) && agree(&gaps);
  if (!t->agrees_at_tie || gaps.has_stray) return false;
  bool is_written[q->place_count + 1];
  for (size_t i = 0; i < q->place_count; i++) {
    uintptr_t address = (uintptr_t)q->places[i].address;
    is_written[i] = unit_at(&t->general, address & -UNIT)->kind || unit_at(&t->special, address & -UNIT)->kind;
    if (is_written[i]) read_bytes(&t->special, q->places[i].special, address, q->places[i].bytes, EXACT, OTHER);
  }
  if (scrutiny == REGULAR_TOO && is_cut_short(t)) return false;
  /* Sides that have nothing to do with each other often agree by chance, as all do that scale a 0. */
  struct disturbance far = {.jitter = 0x1p-3}, near = {.jitter = -0x1p-7};
  if (scrutiny != VALUES_ONLY && !((find_gaps(t, far, &gaps) || find_gaps(t, near, &gaps)) && agree(&gaps))) return false;
  for (size_t i = 0; i < q->place_count; i++)
    if (!is_written[i]) q->places[i].address = NULL;
  return true;
}

/* The gaps above and below the tie. */
struct nearby {
  struct gaps far[2], near[2];
};

/* Says whether at least one side is known, and nothing jumps. */
static bool look_nearby(struct trial *t, int only, struct nearby *n) {
  for (int side = 0; side < 2; side++) {
    double nudge = (side ? -1 : 1) * far_nudge(t);
    n->near[side].has_run = false, n->near[side].count = 0;
    if (!find_gaps(t, (struct disturbance){.nudge = nudge, .only = only}, &n->far[side])) continue;
    if (!find_gaps(t, (struct disturbance){.nudge = nudge / NEARER, .only = only}, &n->near[side])) continue;
    if (n->far[side].has_jump || n->near[side].has_jump) return false;
  }
  return n->near[0].has_run || n->near[1].has_run;
}

/* Whether a difference falls at least `times` as fast as the nudge does. */
static bool falls(const struct gap *gap, double far, double near, double times) {
  return __builtin_fabs(near) <= __builtin_fabs(far) / (NEARER * times) + gap->slack / 8;
}

/* A slope shows in the odd part of a gap. Where the even part is linear and larger, the sides part by a kink. */
static bool has_no_slope(const struct nearby *n, const struct gap *gap) {
  double far[2], near[2];
  for (int side = 0; side < 2; side++)
    far[side] = gap_at(&n->far[side], gap->address).difference, near[side] = gap_at(&n->near[side], gap->address).difference;
  double far_odd = far[0] - far[1], near_odd = near[0] - near[1], far_even = far[0] + far[1], near_even = near[0] + near[1];
  bool is_kink = !falls(gap, far_even, near_even, 2) && __builtin_fabs(near_odd) <= 1.01 * __builtin_fabs(near_even);
  return falls(gap, far_even, near_even, 0.25) && (falls(gap, far_odd, near_odd, 24) || is_kink);
}

static bool is_special_right(const struct trial *t, const struct nearby *n) {
  bool is_central = n->near[0].has_run && n->near[1].has_run && t->tie->order == 1;
  double times = 0.8;
  for (int order = 0; order < t->tie->order; order++) times *= NEARER;
  for (int side = 0; side < 2; side++)
    for (const struct gap *gap = n->near[side].all; gap < n->near[side].all + n->near[side].count; gap++)
      if (is_central ? !has_no_slope(n, gap) : !falls(gap, gap_at(&n->far[side], gap->address).difference, gap->difference, times))
        return false;
  return true;
}

static bool closes(const struct nearby *n, int side) {
  for (const struct gap *gap = n->near[side].all; gap < n->near[side].all + n->near[side].count; gap++)
    if (!falls(gap, gap_at(&n->far[side], gap->address).difference, gap->difference, 0.25)) return false;
  return n->near[side].has_run;
}

static bool find_missing_slopes(struct trial *t, struct nearby views[2]) {
  const struct question *q = t->question;
  if (!t->tie->leaves || q->is_repeated) return false;
  /* A side that rounds the tested value down jumps below the tie, and says nothing there. */
  for (struct nearby *n = views; n < views + 2; n++) {
    for (int side = 0; side < 2; side++)
      if (!closes(n, side)) n->near[side].has_run = false, n->near[side].count = 0;
    if (n == views && !n->near[0].has_run && !n->near[1].has_run) return false;
  }
  for (int leaf = 0; leaf < t->tie->leaves; leaf++)
    if (!find_slopes_along(t, leaf)) return false;
  for (struct nearby *n = views; n < views + 2; n++) {
    for (int side = 0; side < 2; side++) take_slopes_away(t, &n->far[side]), take_slopes_away(t, &n->near[side]);
    if (!is_special_right(t, n)) return false;
  }
  for (struct place *place = q->places; place < q->places + q->place_count; place++) {
    bool has_slope = false;
    for (int leaf = 0; place->slopes && leaf < t->tie->leaves; leaf++) has_slope |= place->slopes[leaf] != 0;
    if (!has_slope) place->address = NULL;
  }
  return true;
}

/* Other inputs may hide a gap if they stay, and other ties may if they go. So there are two views. */
static enum verdict judge_nearby(struct trial *t) {
  struct nearby views[2];
  if (!look_nearby(t, 0, &views[0]) || !look_nearby(t, ALL_LEAVES, &views[1])) return AT_JUMP;
  if (is_special_right(t, &views[0]) && is_special_right(t, &views[1])) return AS_WRITTEN;
  if (find_missing_slopes(t, views)) return ADD_SLOPES;
  for (size_t i = 0; i < t->question->place_count; i++)
    for (int leaf = 0; t->question->places[i].slopes && leaf < t->tie->leaves; leaf++) t->question->places[i].slopes[leaf] = 0;
  return IN_DOUBT;
}

static enum verdict judge(struct trial *t, bool expects_general) {
  if (expects_general && is_general_right(t, VALUES_ONLY)) return TAKE_GENERAL;
  if (stays_tied(t, 1) && stays_tied(t, -1)) return AS_WRITTEN;
  /* One more round of a loop would only come to the same tie. */
  bool may_take_general = !t->tie->ends_loop;
  if (may_take_general && is_general_right(t, REGULAR_TOO)) return TAKE_GENERAL;
  enum verdict verdict = judge_nearby(t);
  /* Higher terms of a gap can cancel by chance at one distance, which makes it seem to fall slowly. */
  if (verdict == IN_DOUBT) t->is_second_look = true, verdict = judge_nearby(t);
  if (verdict < IN_DOUBT) return verdict;
  if (may_take_general && is_general_right(t, ALONG_TIE)) return TAKE_GENERAL;
  return t->agrees_at_tie ? IN_DOUBT : AT_JUMP;
}

OUTLINE static enum verdict judge_quietly(const struct tie *tie, const struct question *question, bool expects_general) {
  struct trial t;
  t.tie = tie, t.question = question, t.agrees_at_tie = t.is_second_look = false;
  struct held_exceptions held;
  bool holds_all = hold_exceptions(&held, tie->has_long_double);
  open_sandbox(&t.general, NULL, holds_all), open_sandbox(&t.special, &t.general, holds_all);
  /* A side may read what the program never wrote, which is no fault of the program's. */
  hush_valgrind(1);
  enum verdict verdict = judge(&t, expects_general);
  hush_valgrind(-1);
  close_sandbox(&t.general), close_sandbox(&t.special), restore_exceptions(&held, holds_all);
  return verdict;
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

/* Whether a number has more digits than people type, in binary and in decimal. */
static bool is_long(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  double digits = __builtin_fabs(value);
  if (!(bits << 32) || !(digits > 1e-30 && digits < 1e30)) return bits << 32;
  while (digits < 1e4) digits *= 10;
  while (digits >= 1e5) digits /= 10;
  return __builtin_fabs(digits - (long)(digits + 0.5)) > 1e-9;
}

OUTLINE void __adcc_tie_decide(struct tie *tie, const struct question *q, struct answer *answer) {
  unsigned streak = __atomic_load_n(&tie->streak, __ATOMIC_RELAXED);
  enum verdict last = __atomic_load_n(&tie->verdict, __ATOMIC_RELAXED);
  bool is_expected = streak >= STREAK && streak % TRIED_IN_STREAK;
  enum verdict verdict = !tie->run ? AT_JUMP : is_expected && last >= IN_DOUBT ? last : judge_quietly(tie, q, is_expected && last == TAKE_GENERAL);
  __atomic_store_n(&tie->verdict, verdict, __ATOMIC_RELAXED), __atomic_store_n(&tie->streak, verdict == last ? streak + 1 : 0, __ATOMIC_RELAXED);
  *answer = (struct answer){verdict < IN_DOUBT ? verdict : AS_WRITTEN, 0};
  if (verdict < IN_DOUBT) return;
  if (q->leniency == ALWAYS || (q->leniency == IF_LONG_OR_JUMP && verdict == AT_JUMP)) return;
  if (q->leniency == NEVER || !is_long(q->values[0])) answer->doubt = raise_doubt(tie, q->values);
}
