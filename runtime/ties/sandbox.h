/* Runs one side of a tie without a trace. Its stores go to a table, which its loads consult, and whatever else could be
 * seen or could do harm ends the run. The reals that it reads may be disturbed, to see how the side behaves nearby. */
#pragma once
#include "doubts.h"
#include "exceptions.h"

#include <sys/mman.h>

/* The exceptions that a side raises are evidence, so nothing here may raise one by running ahead. */
#pragma clang fp exceptions(maytrap)

/* What some bytes mean to the derivative. `ties/influence.rs` has the same numbers. Where two runs differ, the later wins. */
enum kind { UNWRITTEN, IDLE, EXACT, SINGLE, DOUBLE, EXTENDED, CONTINUED };

/* How a real that a side reads is related to the comparison. `ties/sandbox.rs` has the same numbers. */
enum role {
  TESTED,
  TESTED_SIZE,
  TESTED_SQUARE,
  OTHER,
  LOADED /* in a loop or a call, and so perhaps from a table of coefficients, which must stay as it is */
};

enum { UNIT = 4, FEW_UNITS = 32, MOST_UNITS = 1 << 25, RECENT_PAGES = 4, KNOWN_PAGES = 256, DEEPEST_STACK = 256 << 10 };
/* A run that goes on for long without coming upon new memory is taken to have no end. */
enum { FIRST_STEPS = 1 << 16, STEPS_FOR_UNIT = 512, STEPS_FOR_PAGE = 1024, MOST_STEPS = 1 << 29 };
enum { MOST_LEAVES = 24 };
enum { ALL_LEAVES = -1 };
enum { MOST_BLOCKS = 32, LARGEST_BLOCK = 1 << 28, BLOCK_ALIGNMENT = 64 };

struct unit {
  uintptr_t address; /* 0 in a free place of the table */
  char bytes[UNIT];
  unsigned char kind;
  bool was_input; /* it was disturbed as one before it was written */
};

/* Memory that a run has allocated for itself. */
struct block {
  char *allocated, *start;
  size_t bytes;
};

struct disturbance {
  double nudge;  /* leaves the tie: of the inputs, and of the zeros among what is LOADED */
  double jitter; /* of all but the tested reals, which stays on it */
  int only;      /* what is nudged: 1 more than the number of one leaf, or else 0 or ALL_LEAVES */
  bool with_all; /* that one leaf is nudged on top of ALL_LEAVES */
};

enum which { SPECIAL, GENERAL, NEITHER };

struct sandbox {
  enum which side;
  bool stays_tied;
  struct disturbance by;
  int raised; /* exceptions */
  size_t steps, allowed_steps, count, capacity, block_count, largest_block;
  uintptr_t stack, pages[RECENT_PAGES];
  struct unit *units, few[FEW_UNITS];
  /* A run starts with zeros up to here. */
  double shifts[MOST_LEAVES];
  struct block blocks[MOST_BLOCKS];
  const struct sandbox *rival; /* the general side's, which runs before the special one */
  way_out exit;
  bool holds_all;
};

OUTLINE _Noreturn void __adcc_tie_give_up(struct sandbox *s) { TAKE_WAY_OUT(s->exit, 1); }

OUTLINE void __adcc_tie_give_up_if(struct sandbox *s, bool condition) {
  if (condition) __adcc_tie_give_up(s);
}

/* A general side that takes the root of 0 may have the right value, as `cos(sqrt(x))` has, and yet no slope to give. */
OUTLINE void __adcc_tie_note_pole(struct sandbox *s, bool is_at_pole) {
  __adcc_tie_give_up_if(s, is_at_pole && s->side == GENERAL && !s->by.nudge);
}

OUTLINE void __adcc_tie_step(struct sandbox *s) {
  bool is_deep = s->stack - (uintptr_t)__builtin_frame_address(0) > DEEPEST_STACK;
  bool is_lost = ++s->steps % 64 == 0 && s->side == GENERAL && raised_exceptions(s->holds_all) & FE_INVALID;
  __adcc_tie_give_up_if(s, is_deep || is_lost || s->steps > least(s->allowed_steps, MOST_STEPS));
}

/* The general side may follow a pointer that the test was there to avoid. */
static void expect_mapped(struct sandbox *s, uintptr_t address) {
  static uintptr_t known[KNOWN_PAGES];
  uintptr_t page = address / PAGE;
  for (int i = 0; i < RECENT_PAGES; i++)
    if (page && s->pages[i] == page) return;
  unsigned char is_resident;
  bool is_known = page && __atomic_load_n(&known[page % KNOWN_PAGES], __ATOMIC_RELAXED) == page;
  __adcc_tie_give_up_if(s, !is_known && mincore((void *)(address & -SYSTEM_PAGE), 1, &is_resident));
  __atomic_store_n(&known[page % KNOWN_PAGES], page, __ATOMIC_RELAXED);
  s->pages[page % RECENT_PAGES] = page, s->allowed_steps += STEPS_FOR_PAGE;
}

static uint64_t scatter(uintptr_t address) { return address * 0x9e3779b97f4a7c15u >> 32; }

static struct unit *unit_at(const struct sandbox *s, uintptr_t address) {
  for (size_t i = scatter(address);; i++) {
    struct unit *unit = &s->units[i & (s->capacity - 1)];
    if (!unit->address || unit->address == address) return unit;
  }
}

static void free_units(struct sandbox *s, struct unit *units) {
  if (units != s->few) free(units);
}

static void grow(struct sandbox *s) {
  struct unit *old = s->units, *more = s->capacity < MOST_UNITS ? calloc(4 * s->capacity, sizeof *more) : NULL;
  __adcc_tie_give_up_if(s, !more);
  s->units = more, s->capacity *= 4;
  for (size_t i = 0; i < s->capacity / 4; i++)
    if (old[i].address) *unit_at(s, old[i].address) = old[i];
  free_units(s, old);
}

static size_t width_of(enum kind kind) { return kind == SINGLE ? 4 : kind == DOUBLE ? 8 : kind == EXTENDED ? 16 : 0; }

union real {
  float single;
  double plain;
  long double extended;
};

static double get_real(const void *bytes, enum kind kind) {
  union real real;
  memcpy(&real, bytes, width_of(kind));
  return kind == SINGLE ? real.single : kind == DOUBLE ? real.plain : (double)real.extended;
}

static void set_real(void *bytes, enum kind kind, double value) {
  union real real = {.extended = 0};
  if (kind == SINGLE) real.single = value;
  else if (kind == DOUBLE) real.plain = value;
  else real.extended = value;
  memcpy(bytes, &real, width_of(kind));
}

/* `weight` is between a half and 1, and keeps equal reals from moving together. */
static double shift_of(struct disturbance by, double value, enum role role, double weight) {
  double size = __builtin_fabs(value), nudge = weight * by.nudge;
  if (role == TESTED_SQUARE && !value) return nudge * nudge;
  if (role == TESTED_SIZE && !value) return __builtin_fabs(nudge);
  if (role < OTHER || (role == OTHER && nudge)) return nudge * (size && size < 1 ? size : size < 1024 ? 1 : size / 1024);
  if (!value) return nudge + weight * by.jitter;
  /* It is at round numbers that sides agree by chance. */
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return role == OTHER || !(bits << 24) ? weight * by.jitter * value : 0;
}

static void disturb(const struct sandbox *s, void *bytes, enum kind kind, enum role role, double weight) {
  double value = get_real(bytes, kind), shift = __builtin_isfinite(value) ? shift_of(s->by, value, role, weight) : 0;
  if (shift) set_real(bytes, kind, value + shift);
}

static double weight_at(uintptr_t address) { return 0.5 + scatter(address) % 1024 / 2048.0; }

/* Of memory that is known to be mapped. */
static void read_bytes(const struct sandbox *s, char *into, uintptr_t from, size_t bytes, enum kind kind, enum role role) {
  memcpy(into, (const char *)from, bytes);
  size_t width = (s->by.nudge || s->by.jitter) && !s->by.only ? width_of(kind) : 0;
  for (size_t at = 0; width && at + width <= bytes; at += width) disturb(s, into + at, kind, role, weight_at(from + at));
  for (uintptr_t address = from & -UNIT; s->count && address < from + bytes; address += UNIT) {
    const struct unit *unit = unit_at(s, address);
    for (size_t i = 0; unit->address && i < UNIT; i++)
      if (address + i - from < bytes) into[address + i - from] = unit->bytes[i];
  }
}

static void write_bytes(struct sandbox *s, uintptr_t to, const char *from, size_t bytes, enum kind kind) {
  size_t width = width_of(kind);
  for (uintptr_t address = to & -UNIT; address < to + bytes; address += UNIT) {
    if (2 * s->count >= s->capacity) grow(s);
    struct unit *unit = unit_at(s, address);
    if (!unit->address) {
      expect_mapped(s, address);
      unit->address = address, s->count++, s->allowed_steps += STEPS_FOR_UNIT;
      memcpy(unit->bytes, (const char *)address, UNIT);
    }
    unit->kind = !width ? kind : to % UNIT ? EXACT : (address - to) % width ? CONTINUED : kind;
    for (size_t i = 0; i < UNIT; i++)
      if (address + i - to < bytes) unit->bytes[i] = from[address + i - to];
  }
}

OUTLINE void *__adcc_tie_allocate(struct sandbox *s, size_t bytes) {
  __adcc_tie_give_up_if(s, s->block_count == MOST_BLOCKS || bytes > LARGEST_BLOCK);
  char *allocated = calloc(bytes + 2 * BLOCK_ALIGNMENT, 1), *start = __builtin_align_up(allocated, BLOCK_ALIGNMENT);
  __adcc_tie_give_up_if(s, !allocated);
  s->blocks[s->block_count++] = (struct block){allocated, start, bytes};
  if (bytes > s->largest_block) s->allowed_steps += 2 * (bytes - s->largest_block), s->largest_block = bytes;
  return start;
}

OUTLINE void __adcc_tie_free(struct sandbox *s, const char *start) {
  for (struct block *block = s->blocks; block < s->blocks + s->block_count; block++)
    if (block->start == start) return free(block->allocated), (void)(*block = s->blocks[--s->block_count]);
  __adcc_tie_give_up_if(s, start);
}

/* A run's blocks end with it, and so do the variables of its calls. */
static INLINE inline bool is_own(const struct sandbox *s, const void *address) {
  for (const struct block *block = s->blocks; block < s->blocks + s->block_count; block++)
    if ((uintptr_t)address - (uintptr_t)block->start < block->bytes) return true;
  return (uintptr_t)address < s->stack && (uintptr_t)address > (uintptr_t)__builtin_frame_address(0);
}

OUTLINE void __adcc_tie_load(struct sandbox *s, char *into, const char *from, size_t bytes, enum kind kind, enum role role) {
  if (is_own(s, from)) return (void)memcpy(into, from, bytes);
  expect_mapped(s, (uintptr_t)from), expect_mapped(s, (uintptr_t)from + bytes - 1);
  /* What the other side has worked on in a loop or a call must be disturbed as it was there. */
  const struct unit *theirs = s->rival && role == OTHER ? unit_at(s->rival, (uintptr_t)from) : NULL;
  if (theirs && theirs->kind && !theirs->was_input) role = LOADED;
  read_bytes(s, into, (uintptr_t)from, bytes, kind, role);
  if (role != OTHER || bytes != width_of(kind) || (uintptr_t)from % UNIT || unit_at(s, (uintptr_t)from)->address) return;
  write_bytes(s, (uintptr_t)from, into, bytes, UNWRITTEN);
  unit_at(s, (uintptr_t)from)->was_input = true;
}

OUTLINE void __adcc_tie_store(struct sandbox *s, char *to, const char *from, size_t bytes, enum kind kind) {
  if (is_own(s, to)) memcpy(to, from, bytes);
  else write_bytes(s, (uintptr_t)to, from, bytes, kind);
}

enum { PIECE = 64 };

OUTLINE void __adcc_tie_copy(struct sandbox *s, char *to, const char *from, size_t bytes, enum kind kind, enum role role) {
  for (size_t done = 0; done < bytes; done += PIECE) {
    char piece[PIECE];
    size_t last = (bytes - 1) / PIECE * PIECE, at = to > from ? last - done : done, length = least(PIECE, bytes - at);
    __adcc_tie_load(s, piece, from + at, length, kind, role), __adcc_tie_store(s, to + at, piece, length, kind);
  }
}

OUTLINE void __adcc_tie_fill(struct sandbox *s, char *to, int byte, size_t bytes, enum kind kind) {
  char piece[PIECE];
  memset(piece, byte, PIECE);
  for (size_t at = 0; at < bytes; at += PIECE) __adcc_tie_store(s, to + at, piece, least(PIECE, bytes - at), kind);
}

/* For a variable that is not read again. */
OUTLINE void __adcc_tie_forget(struct sandbox *s, const char *start, size_t bytes) {
  for (size_t i = 0; i < s->capacity; i++)
    if (s->units[i].address - ((uintptr_t)start & -UNIT) < bytes) s->units[i].kind = UNWRITTEN;
}

/* Disturbs a real that was computed before the tie. If it was loaded from `source`, that place is disturbed alike. */
OUTLINE void __adcc_tie_input(struct sandbox *s, char *real, const char *source, enum kind kind, enum role role, int index) {
  size_t width = width_of(kind);
  if (!s->by.nudge && !s->by.jitter) return;
  if (source) expect_mapped(s, (uintptr_t)source);
  bool is_there = source && (uintptr_t)source % UNIT == 0 && !memcmp(source, real, least(width, LONG_DOUBLE_BYTES));
  if (is_there && unit_at(s, (uintptr_t)source)->address) return read_bytes(s, real, (uintptr_t)source, width, EXACT, role);
  double before = get_real(real, kind);
  bool is_among_leaves = role < OTHER && (s->by.only == ALL_LEAVES || s->by.with_all);
  if (!s->by.only || is_among_leaves) disturb(s, real, kind, role, 1 - 0.5 * (index * 40503 % 65536) / 65536);
  if (role < OTHER && index == s->by.only - 1) set_real(real, kind, get_real(real, kind) + shift_of(s->by, before, TESTED, 1));
  if (role < OTHER && index < MOST_LEAVES) s->shifts[index] = get_real(real, kind) - before;
  if (is_there) write_bytes(s, (uintptr_t)source, real, width, UNWRITTEN);
}

OUTLINE void __adcc_tie_move_copy(struct sandbox *s, const char *copy, const char *given, const char *moved, size_t bytes) {
  size_t significant = least(bytes, LONG_DOUBLE_BYTES);
  if (!memcmp(given, moved, significant) || (uintptr_t)copy % UNIT || unit_at(s, (uintptr_t)copy)->address) return;
  expect_mapped(s, (uintptr_t)copy), expect_mapped(s, (uintptr_t)copy + bytes - 1);
  if (!memcmp(copy, given, significant)) write_bytes(s, (uintptr_t)copy, moved, bytes, UNWRITTEN);
}

/* Comes once the inputs are disturbed, with whether the program would still take the special side. A nudged run is of
 * use only if not. Says whether to take the special side, the general side of the tie, or the side that the program would. */
OUTLINE int __adcc_tie_begin(struct sandbox *s, bool stays_tied) {
  s->stays_tied = stays_tied;
  __adcc_tie_give_up_if(s, s->side == NEITHER || (s->by.nudge && stays_tied));
  return s->side == SPECIAL ? 0 : s->by.nudge ? 2 : 1;
}

static void open_sandbox(struct sandbox *s, const struct sandbox *rival, bool holds_all) {
  s->units = s->few, s->block_count = 0, s->rival = rival, s->holds_all = holds_all;
}

static void close_sandbox(struct sandbox *s) {
  free_units(s, s->units);
  while (s->block_count) free(s->blocks[--s->block_count].allocated);
}

/* Says whether the side came to its end, and kept no block. */
OUTLINE static bool run_side(struct sandbox *s, const struct tie *tie, const void *inputs, enum which side, struct disturbance by) {
  close_sandbox(s);
  memset(s, 0, offsetof(struct sandbox, shifts));
  memset(s->shifts, 0, tie->leaves * sizeof *s->shifts);
  s->side = side, s->by = by, s->units = s->few, s->capacity = FEW_UNITS;
  s->allowed_steps = FIRST_STEPS, s->stack = (uintptr_t)__builtin_frame_address(0);
  clear_exceptions(s->holds_all);
  if (MARK_WAY_OUT(s->exit)) return false;
  tie->run(s, inputs);
  s->raised = raised_exceptions(s->holds_all);
  return !s->block_count;
}
