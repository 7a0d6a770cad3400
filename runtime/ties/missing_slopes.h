/* Finds the slopes that the special side lacks, where the general side has no value at the tie but tends to the special
 * side's, as `expm1(x) / x` does to 1. They are the limits of the gaps over the nudges that open them. */
#pragma once
#include "gaps.h"

enum { NUDGES = 11 };

struct estimate {
  double value, error;
};

/* Richardson's extrapolation of values at steps that halve, whose errors are a series in this power of the step. */
static struct estimate extrapolate(const double values[NUDGES], int power) {
  struct estimate best = {0, __builtin_inf()};
  double row[NUDGES];
  for (int i = 0, length = 0; i < NUDGES; i++) {
    if (__builtin_isnan(values[i])) {
      length = 0;
      continue;
    }
    double next = values[i], factor = 1;
    for (int j = 0; j < length; j++) {
      double above = row[j];
      row[j] = next, factor *= 1 << power, next += (next - above) / (factor - 1);
      double error = larger(next - row[j], next - above);
      if (j > 0 && error < best.error) best = (struct estimate){next, error};
    }
    row[length++] = next;
  }
  return best;
}

/* For one place and leaf: its gap over the nudge, above and below the tie, or NaN. */
struct quotients {
  double by_side[2][NUDGES], size;
};

/* Central quotients are the best. But a side may lie outside the domain, or round the tested value down. */
static bool find_limit(const struct quotients *q, double tolerance, double *slope) {
  double central[NUDGES];
  for (int i = 0; i < NUDGES; i++) central[i] = (q->by_side[0][i] + q->by_side[1][i]) / 2;
  struct estimate all[] = {extrapolate(central, 2), extrapolate(q->by_side[0], 1), extrapolate(q->by_side[1], 1)};
  for (int i = 0; i < 3; i++)
    if (all[i].error <= tolerance * (__builtin_fabs(all[i].value) + q->size / 100))
      return *slope = __builtin_fabs(all[i].value) > all[i].error ? all[i].value : 0, true;
  return false;
}

static bool find_slopes_along(struct trial *t, int leaf) {
  const struct question *question = t->question;
  struct quotients quotients[question->place_count];
  struct gaps gaps;
  bool leaves_tie = false;
  memset(quotients, 0, sizeof quotients);
  for (int side = 0; side < 2; side++)
    for (int i = 0; i < NUDGES; i++) {
      double nudge = (side ? -1 : 1) * (t->tie->is_single ? 0x1p-1 : 0x1p-4) / (1 << i);
      bool is_known = find_gaps(t, (struct disturbance){.nudge = nudge, .only = 1 + leaf}, &gaps) && !gaps.has_jump;
      leaves_tie |= !t->general.stays_tied;
      for (size_t at = 0; at < question->place_count; at++) {
        struct gap gap = gap_at(&gaps, (uintptr_t)question->places[at].address);
        quotients[at].by_side[side][i] = is_known ? gap.difference / gaps.shifts[leaf] : __builtin_nan("");
        if (is_known && gap.size) quotients[at].size = gap.size * nudge / gaps.shifts[leaf];
      }
    }
  for (size_t at = 0; leaves_tie && at < question->place_count; at++) {
    double *slopes = question->places[at].slopes;
    if (slopes && !find_limit(&quotients[at], t->tie->is_single ? 1e-4 : 1e-9, &slopes[leaf])) return false;
  }
  return true;
}

/* Whether the slopes account for the gaps that open when all leaves and zeros are nudged at once, far and near. */
static bool explain(const struct trial *t, const struct gaps *far, const struct gaps *near) {
  for (size_t i = 0; near->has_run && i < near->count; i++) {
    const struct gap *gap = &near->all[i];
    const struct place *place = place_at(t->question, gap->address);
    double rest[] = {gap_at(far, gap->address).difference, gap->difference}, size = 0;
    for (int leaf = 0; place && place->slopes && leaf < t->tie->leaves; leaf++) {
      rest[0] -= place->slopes[leaf] * far->shifts[leaf], rest[1] -= place->slopes[leaf] * near->shifts[leaf];
      size += __builtin_fabs(place->slopes[leaf] * near->shifts[leaf]);
    }
    if (!(__builtin_fabs(rest[1]) <= __builtin_fabs(rest[0]) / 32 + size / 1000 + gap->rounding * gap->size)) return false;
  }
  return true;
}
