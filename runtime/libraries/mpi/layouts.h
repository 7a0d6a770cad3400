/* Reads a datatype as runs of evenly spaced blocks. That takes a time in step with their number, once for each type. */
#pragma once
#include "channels.h"
#include "entries.h"

enum holds { DOUBLES, FLOATS, INTEGERS, OTHERS };

/* `count` blocks of `length` reals, `step` apart. */
struct run { long first, count, step, length; };

/* Its places are in bytes. `leaf` is the predefined type that the reals are sent as. */
struct layout {
  enum holds holds;
  Handle leaf;
  long reals, extent, length, room;
  struct run *runs;
};

HELPER long width_of(long holds) { return holds == DOUBLES ? sizeof(double) : sizeof(float); }

static void add_run(struct layout *to, struct run run) {
  const long width = width_of(to->holds);
  struct run *last = to->length ? &to->runs[to->length - 1] : NULL;
  if (!run.count || !run.length) return;
  if (run.step == run.length * width) run.length *= run.count, run.count = 1;
  to->reals += run.count * run.length;
  if (last && last->count == 1 && run.count == 1 && run.first == last->first + last->length * width) return (void)(last->length += run.length);
  long step = !last ? 0 : last->count > 1 ? last->step : run.first - last->first;
  if (last && run.length == last->length && run.first == last->first + last->count * step && (run.count == 1 || run.step == step))
    return (void)(last->count += run.count, last->step = step);
  if (to->length == to->room && !(to->runs = realloc(to->runs, (to->room = 2 * to->room + 1) * sizeof run)))
    fail("out of memory while computing a derivative");
  to->runs[to->length++] = run;
}

/* Adds `count` items of a part, `stride` apart. */
static void repeat(struct layout *to, const struct layout *part, long first, long count, long stride) {
  if (!count) return;
  if (!to->leaf) to->holds = part->holds, to->leaf = part->leaf;
  if (to->holds != part->holds) to->holds = OTHERS;
  if (to->leaf != part->leaf) to->leaf = to->holds == DOUBLES ? DOUBLE : FLOAT;
  if (to->holds > FLOATS) return;
  const struct run *runs = part->runs;
  if (part->length == 1 && (runs->count == 1 || runs->count * runs->step == stride))
    return add_run(to, (struct run){first + runs->first, count * runs->count, runs->count == 1 ? stride : runs->step, runs->length});
  for (long item = 0; item < count; item++)
    for (long i = 0; i < part->length; i++)
      add_run(to, (struct run){first + item * stride + runs[i].first, runs[i].count, runs[i].step, runs[i].length});
}

static enum holds held_by(Handle type, enum combiner combiner, int bytes) {
#define IS_IT(open_mpi, mpich) || type == HANDLE(open_mpi, mpich)
  int width = combiner == F90_REAL ? bytes : combiner == F90_COMPLEX ? bytes / 2 : 0;
  if (width == sizeof(double) TYPES_OF_DOUBLES(IS_IT)) return DOUBLES;
  if (width == sizeof(float) TYPES_OF_FLOATS(IS_IT)) return FLOATS;
  return combiner == F90_INTEGER TYPES_OF_INTEGERS(IS_IT) ? INTEGERS : OTHERS;
}

/* Of each dimension of an array, a subarray or a darray has blocks of `length` that start at `first`, `period` apart. */
struct blocks { long size, first, length, period; };

static struct blocks blocks_of(enum combiner combiner, const int *numbers, int dimension) {
  if (combiner == SUBARRAY) {
    const int rank = numbers[0], *own = numbers + 1 + dimension;
    return (struct blocks){own[0], own[2 * rank], own[rank], own[0]};
  }
  const int rank = numbers[2], *own = numbers + 3 + dimension, size = own[0], processes = own[3 * rank];
  int position = numbers[1], length = own[2 * rank];
  for (int later = 1; dimension + later < rank; later++) position /= own[3 * rank + later];
  if (own[rank] != DISTRIBUTE_BLOCK && own[rank] != DISTRIBUTE_CYCLIC) return (struct blocks){size, 0, size, size};
  if (length == DEFAULT_BLOCK) length = own[rank] == DISTRIBUTE_CYCLIC ? 1 : (size + processes - 1) / processes;
  return (struct blocks){size, (long)(position % processes) * length, length, (long)processes * length};
}

/* Frees the runs of `inner`. */
static struct layout cut_array(enum combiner combiner, const int *numbers, struct layout inner) {
  int rank = numbers[combiner == SUBARRAY ? 0 : 2], order = numbers[combiner == SUBARRAY ? 3 * rank + 1 : 4 * rank + 3];
  for (int i = 0; i < rank; i++) {
    struct blocks all = blocks_of(combiner, numbers, order == ORDER_C ? rank - 1 - i : i);
    struct layout outer = {inner.holds, inner.leaf, .extent = inner.extent * all.size};
    for (long at = all.first; at < all.size; at += all.period)
      repeat(&outer, &inner, at * inner.extent, least(all.length, all.size - at), inner.extent);
    free(inner.runs), inner = outer;
  }
  return inner;
}

static struct layout decode(Handle type);

/* Its runs are to be freed. */
static struct layout decode_part(Handle type) {
  struct layout layout = decode(type);
  if (is_derived(type)) MPI_Type_free(&type);
  return layout;
}

static struct layout assemble(enum combiner combiner, const int *numbers, const long *bytes, const Handle *parts) {
  if (combiner == STRUCT) {
    struct layout whole = {0};
    for (int i = 0; i < numbers[0]; i++) {
      struct layout part = decode_part(parts[i]);
      repeat(&whole, &part, bytes[i], numbers[1 + i], part.extent), free(part.runs);
    }
    return whole.leaf ? whole : (struct layout){INTEGERS, INT};
  }
  struct layout part = decode_part(*parts), whole = {part.holds, part.leaf}, block = whole;
  const long unit = part.extent, count = numbers[0];
  switch (combiner) {
  case DUP: case RESIZED: return part;
  case SUBARRAY: case DARRAY: return cut_array(combiner, numbers, part);
  case CONTIGUOUS: repeat(&whole, &part, 0, count, unit); break;
  case VECTOR: case HVECTOR:
    repeat(&block, &part, 0, numbers[1], unit);
    repeat(&whole, &block, 0, count, combiner == VECTOR ? numbers[2] * unit : *bytes);
    break;
  case INDEXED: case HINDEXED: case INDEXED_BLOCK: case HINDEXED_BLOCK:
    for (long i = 0, is_even = combiner >= INDEXED_BLOCK; i < count; i++) {
      long first = combiner == INDEXED || combiner == INDEXED_BLOCK ? numbers[1 + (is_even ? 1 : count) + i] * unit : bytes[i];
      repeat(&whole, &part, first, numbers[is_even ? 1 : 1 + i], unit);
    }
    break;
  default: whole.holds = OTHERS;
  }
  return free(part.runs), free(block.runs), whole;
}

static struct layout decode(Handle type) {
  int number_count, byte_count, part_count, combiner, size;
  MPI_Type_get_envelope(type, &number_count, &byte_count, &part_count, &combiner), MPI_Type_size(type, &size);
  struct layout layout = {held_by(type, combiner, size), type};
  if (is_derived(type)) {
    int *numbers = zeroed(number_count, sizeof *numbers);
    long *bytes = zeroed(byte_count, sizeof *bytes);
    Handle *parts = zeroed(part_count, sizeof *parts);
    MPI_Type_get_contents(type, number_count, byte_count, part_count, numbers, bytes, parts);
    layout = assemble(combiner, numbers, bytes, parts);
    free(numbers), free(bytes), free(parts);
  } else if (layout.holds <= FLOATS) add_run(&layout, (struct run){0, 1, 0, size / width_of(layout.holds)});
  return MPI_Type_get_extent(type, &(long){0}, &layout.extent), layout;
}

static int drop_layout(Handle type, int key, void *layout, void *unused) { return free(((struct layout *)layout)->runs), free(layout), 0; }

static const struct layout *layout_of(Handle type) {
  struct layout *layout;
  int is_set;
  if (!shared.has_layout_key) MPI_Type_create_keyval(copy_nothing, drop_layout, &shared.layout_key, NULL);
  shared.has_layout_key = true;
  MPI_Type_get_attr(type, shared.layout_key, &layout, &is_set);
  if (is_set) return layout;
  *(layout = unset_block(sizeof *layout)) = decode(type);
  long places = layout->extent;
  for (long i = 0; i < layout->length; i++) places |= layout->runs[i].first | layout->runs[i].step;
  if (layout->holds <= FLOATS && places % width_of(layout->holds)) layout->holds = OTHERS;
  return MPI_Type_set_attr(type, shared.layout_key, layout), layout;
}

/* How dense reals go over the wire: as the program's own predefined type, so that its messages and sums are unchanged. */
struct format { Handle leaf; int width, reals_a_leaf; };

static struct format format_of(Handle type) {
  if (type == DOUBLE) return (struct format){DOUBLE, sizeof(double), 1};
  const struct layout *layout = layout_of(type);
  int bytes, width = width_of(layout->holds);
  return MPI_Type_size(layout->leaf, &bytes), (struct format){layout->leaf, width, bytes / width};
}

static void narrow(struct format format, long count, const double *from, void *to) {
  if (format.width == sizeof(double)) memcpy(to, from, count * sizeof(double));
  else for (long i = 0; i < count; i++) ((float *)to)[i] = from[i];
}

static void widen(struct format format, long count, const void *from, double *to) {
  if (format.width == sizeof(double)) memcpy(to, from, count * sizeof(double));
  else for (long i = 0; i < count; i++) to[i] = ((const float *)from)[i];
}
