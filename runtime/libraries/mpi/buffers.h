/* Between the program's buffers and dense arrays of doubles, which are all that the rules see. */
#pragma once
#include "layouts.h"

/* What a type holds, and how many reals an item of it has. */
struct measures { long holds, reals; };

static void measure(Name type, long *result) {
  LOCKED;
  const struct layout *layout = layout_of(TO_C(Type, type));
  *(struct measures *)result = (struct measures){layout->holds, layout->reals};
}

/* From `find_runs` to `take_runs`. */
static _Thread_local struct layout found;

/* Finds the first `reals` from an item on, which may end within an item. Returns the number of runs. */
static long find_runs(Name type, long first_item, long reals) {
  LOCKED;
  const struct layout *item = layout_of(TO_C(Type, type));
  const long whole = reals ? reals / item->reals : 0;
  found = (struct layout){item->holds, item->leaf};
  repeat(&found, item, first_item * item->extent, whole, item->extent);
  for (const struct run *run = item->runs; found.reals < reals; run++) {
    const long first = (first_item + whole) * item->extent + run->first, blocks = least((reals - found.reals) / run->length, run->count);
    add_run(&found, (struct run){first, blocks, run->step, run->length});
    if (blocks < run->count) add_run(&found, (struct run){first + blocks * run->step, 1, 0, reals - found.reals});
  }
  return found.length;
}

/* Their places are in reals. */
static void take_runs(long *result) {
  const int shift = found.holds == DOUBLES ? 3 : 2;
  for (long i = 0; i < found.length; i++) {
    const struct run run = found.runs[i];
    ((struct run *)result)[i] = (struct run){run.first >> shift, run.count, run.step >> shift, run.length};
  }
  free(found.runs);
}

/* At most one of the pointers is set, so the analyses see each buffer with its own precision. */
struct buffer {
  double *doubles;
  float *floats;
  struct measures item;
  Name type;
};

/* The usual types are told at compile time. Open MPI numbers them for Fortran. */
#define IS_TYPE(open_mpi, mpich, number) (type == NAMED(HANDLE(open_mpi, mpich), number))
HELPER bool is_double(Name type) {
  return IS_TYPE(mpi_double, 0x4c00080b, 17) || IS_TYPE(mpi_dblprec, 0x4c00081f, 17) || IS_TYPE(mpi_real8, 0x4c000829, 15);
}
HELPER bool is_float(Name type) { return IS_TYPE(mpi_float, 0x4c00040a, 13) || IS_TYPE(mpi_real, 0x4c00041c, 13); }
HELPER bool is_int(Name type) {
  return IS_TYPE(mpi_int, 0x4c000405, 7) || IS_TYPE(mpi_integer, 0x4c00041b, 7) || IS_TYPE(mpi_logical, 0x4c00041d, 6);
}

HELPER struct measures measures_of(Name type) {
  struct measures measures = {is_double(type) ? DOUBLES : is_float(type) ? FLOATS : INTEGERS, 1};
  if (is_double(type) || is_float(type) || is_int(type)) return measures;
  struct measures measured;
  OPAQUE(measure, type, WORDS_OUT(&measured));
  return measured;
}

HELPER bool holds_reals(Name type) { return measures_of(type).holds <= FLOATS; }

/* Where a type of absolute addresses leads, no analysis can follow. An empty buffer may be null too. */
HELPER void refuse_bottom(const void *start, long count) {
  if (start == BOTTOM && count) __adcc_stop_if_active(NULL, "within a derivative, only integers can be transferred at MPI_BOTTOM");
}

HELPER struct buffer buffer_at(const void *start, Name type) {
  struct buffer buffer = {.item = measures_of(type), type};
  if (buffer.item.holds == DOUBLES) buffer.doubles = (double *)start;
  else buffer.floats = (float *)start;
  return buffer;
}

#define SHORT _Pragma("clang loop vectorize(disable) unroll(disable)")

/* Does something for the first `reals` of a buffer from an item on, each at `at` in it and at `dense` among them. */
#define EACH_REAL(action)                                                                                \
  do {                                                                                                   \
    if (is_double(buffer->type) || is_float(buffer->type)) {                                             \
      for (long dense = 0, at = first_item; dense < reals; dense++, at++) action;                        \
      break;                                                                                             \
    }                                                                                                    \
    const long count = OPAQUE(find_runs, buffer->type, first_item, reals);                               \
    struct run *runs = unset_block(count * sizeof *runs);                                                \
    OPAQUE(take_runs, AD_OUT((long *)runs, 4 * count));                                                  \
    for (long next = 0, done = 0; next < count; next++) {                                                \
      const struct run run = runs[next];                                                                 \
      if (run.length == 1) SHORT for (long i = 0, dense = done, at = run.first; i < run.count; i++, dense++, at += run.step) action; \
      else for (long i = 0; i < run.count; i++)                                                          \
        for (long k = 0, dense = done + i * run.length, at = run.first + i * run.step; k < run.length; k++, dense++, at++) action; \
      done += run.count * run.length;                                                                    \
    }                                                                                                    \
    free(runs);                                                                                          \
  } while (0)

HELPER void pack(const struct buffer *buffer, long first_item, long reals, double *packed) {
  const double *doubles = buffer->doubles;
  const float *floats = buffer->floats;
  if (buffer->item.holds == DOUBLES) EACH_REAL(packed[dense] = doubles[at]);
  else EACH_REAL(packed[dense] = floats[at]);
}

HELPER void unpack(const struct buffer *buffer, long first_item, long reals, const double *packed) {
  double *doubles = buffer->doubles;
  float *floats = buffer->floats;
  if (buffer->item.holds == DOUBLES) EACH_REAL(doubles[at] = packed[dense]);
  else EACH_REAL(floats[at] = packed[dense]);
}

/* Before a routine is left to the library: its buffer must have no derivative to lose. */
#define REFUSE_IF_ACTIVE(routine, start, count, type)                                                                    \
  do {                                                                                                                   \
    if (measures_of(type).holds == INTEGERS || !(count)) break;                                                          \
    refuse_bottom(start, 1);                                                                                             \
    __adcc_stop_if_active(start, "`MPI_" #routine "` has no derivative for this datatype or operation, and is given active memory"); \
  } while (0)
