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

static double tolerance_of(const struct trial *t) { return t->tie->is_single ? 1e-4 : 1e-9; }

/* A loop that ends early loses slopes along all that it computes with, which only show once it goes on. So there each
 * leaf is nudged from a point beside the tie. */
static bool find_slopes_along(struct trial *t, int leaf) {
  const struct question *question = t->question;
  struct quotients quotients[question->place_count];
  struct gaps gaps, start = {0};
  bool leaves_tie = false, starts_beside = t->tie->ends_loop;
  memset(quotients, 0, sizeof quotients);
  for (int side = 0; side < 2; side++)
    for (int i = 0; i < NUDGES; i++) {
      double nudge = (side ? -1 : 1) * (t->tie->is_single ? 0x1p-1 : 0x1p-4) / (1 << i);
      bool has_start = !starts_beside || (find_gaps(t, (struct disturbance){nudge, .only = ALL_LEAVES}, &start) && !start.has_jump);
      bool is_known = find_gaps(t, (struct disturbance){nudge, 0, 1 + leaf, starts_beside}, &gaps) && !gaps.has_jump && has_start;
      double shift = gaps.shifts[leaf] - start.shifts[leaf];
      leaves_tie |= !t->general.stays_tied && shift;
      for (size_t at = 0; at < question->place_count; at++) {
        uintptr_t address = (uintptr_t)question->places[at].address;
        struct gap gap = gap_at(&gaps, address);
        quotients[at].by_side[side][i] = is_known ? (gap.difference - gap_at(&start, address).difference) / shift : __builtin_nan("");
        if (is_known && gap.size) quotients[at].size = gap.size * nudge / shift;
      }
    }
  for (size_t at = 0; leaves_tie && at < question->place_count; at++) {
    double *slopes = question->places[at].slopes;
    if (slopes && !find_limit(&quotients[at], tolerance_of(t), &slopes[leaf])) return false;
  }
  return true;
}

/* Leaves of the gaps what the slopes do not account for. */
static void take_slopes_away(const struct trial *t, struct gaps *gaps) {
  for (struct gap *gap = gaps->all; gap < gaps->all + gaps->count; gap++) {
    const struct place *place = place_at(t->question, gap->address);
    for (int leaf = 0; place && place->slopes && leaf < t->tie->leaves; leaf++) {
      double part = place->slopes[leaf] * gaps->shifts[leaf];
      gap->difference -= part, gap->slack += __builtin_fabs(part) * (t->tie->is_single ? 1e-1 : 1e-4);
    }
  }
}
