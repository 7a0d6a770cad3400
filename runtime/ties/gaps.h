/* Runs both sides of a tie from the same inputs, and finds the *gaps*: the reals that they leave different. */
#pragma once
#include "sandbox.h"

/* A value that the engine can put right afterwards, and give a further slope. */
struct place {
  char *address; /* becomes null where nothing needs doing */
  size_t bytes;
  char *special;  /* gets the special side's value */
  double *slopes; /* gets one for each leaf, unless it is null */
};

/* When a doubt is dropped. Two values that are equal to the last of many digits are one value that came two ways. So are
 * most that decide a jump, and reverse mode cannot see that their derivatives cancel. */
enum leniency { NEVER, IF_LONG, IF_LONG_OR_JUMP, ALWAYS };

/* The engine lays this out, in `ties/question.rs`. */
struct question {
  int leniency;
  int is_repeated; /* an earlier answer is still to be carried out */
  double values[2];
  const void *inputs;
  struct place *places;
  size_t place_count;
};

enum { MOST_GAPS = 64 };

struct gap {
  uintptr_t address;
  double difference; /* the general side's value less the special side's */
  double size;
  double slack; /* how much of the difference may be put down to rounding */
};

struct gaps {
  bool has_run;
  bool has_jump;  /* of something that is no real, or of too many reals */
  bool has_stray; /* a difference that lies in no place */
  double shifts[MOST_LEAVES];
  size_t count;
  struct gap all[MOST_GAPS];
};

struct trial {
  const struct tie *tie;
  const struct question *question;
  bool agrees_at_tie, is_second_look;
  struct sandbox general, special;
};

static double larger(double a, double b) { return __builtin_fmax(__builtin_fabs(a), __builtin_fabs(b)); }

static struct place *place_at(const struct question *q, uintptr_t address) {
  for (size_t i = 0; i < q->place_count; i++)
    if (address - ((uintptr_t)q->places[i].address & -UNIT) < q->places[i].bytes) return &q->places[i];
  return NULL;
}

static struct gap gap_at(const struct gaps *gaps, uintptr_t address) {
  for (size_t i = 0; i < gaps->count; i++)
    if (gaps->all[i].address == address) return gaps->all[i];
  return (struct gap){.address = address};
}

static void compare_at(const struct trial *t, uintptr_t address, enum kind kind, struct gaps *gaps) {
  char general[sizeof(union real)], special[sizeof(union real)];
  size_t width = width_of(kind), bytes = width ?: UNIT;
  enum role role = unit_at(&t->general, address)->was_input || unit_at(&t->special, address)->was_input ? OTHER : LOADED;
  read_bytes(&t->general, general, address, bytes, kind, role), read_bytes(&t->special, special, address, bytes, kind, role);
  if (!memcmp(general, special, least(bytes, LONG_DOUBLE_BYTES))) return;
  double values[] = {width ? get_real(general, kind) : 0, width ? get_real(special, kind) : 1};
  if (values[0] == values[1]) return;
  gaps->has_stray |= !place_at(t->question, address);
  gaps->has_jump |= kind == EXACT || (width && (gaps->count == MOST_GAPS || !__builtin_isfinite(values[0] - values[1])));
  double rounding = kind == SINGLE || t->tie->is_single ? 0x1p-20 : 0x1p-42, size = larger(values[0], values[1]);
  if (width && !gaps->has_jump)
    gaps->all[gaps->count++] = (struct gap){address, values[0] - values[1], size, rounding * size};
}

/* Says whether both sides came to their end, and the general one raised no exception of its own. */
static bool find_gaps(struct trial *t, struct disturbance by, struct gaps *gaps) {
  gaps->has_jump = gaps->has_stray = false, gaps->count = 0;
  gaps->has_run = run_side(&t->general, t->tie, t->question->inputs, GENERAL, by) &&
                  run_side(&t->special, t->tie, t->question->inputs, SPECIAL, by) && !(t->general.raised & ~t->special.raised);
  memcpy(gaps->shifts, t->general.shifts, t->tie->leaves * sizeof *gaps->shifts);
  const struct sandbox *sides[] = {&t->general, &t->special};
  for (int side = 0; gaps->has_run && side < 2; side++)
    for (size_t i = 0; i < sides[side]->capacity; i++) {
      const struct unit *unit = &sides[side]->units[i];
      if (unit->kind == UNWRITTEN) continue;
      enum kind other = unit_at(sides[!side], unit->address)->kind, kind = other > unit->kind ? other : unit->kind;
      if (kind != CONTINUED && (!side || other == UNWRITTEN)) compare_at(t, unit->address, kind, gaps);
    }
  return gaps->has_run;
}
