/* Between the program's buffers and dense arrays of doubles, which are all that the rules send. */
#pragma once
#include "mpi_abi.h"

enum holds { DOUBLES, FLOATS, INTEGERS, OTHERS };

/* What a type is made of, if that is one thing. Frees the parts that it is given. */
static int examine(Handle type, bool is_part) {
#define IS_IT(open_mpi, mpich) || type == HANDLE(open_mpi, mpich)
  if (false TYPES_OF_DOUBLES(IS_IT)) return DOUBLES;
  if (false TYPES_OF_FLOATS(IS_IT)) return FLOATS;
  if (false TYPES_OF_INTEGERS(IS_IT)) return INTEGERS;
  int integers, addresses, count, combiner, holds = OTHERS;
  MPI_Type_get_envelope(type, &integers, &addresses, &count, &combiner);
  if (combiner == COMBINER_NAMED) return OTHERS;
  void *unused = zeroed(integers + addresses, sizeof(long));
  Handle *parts = zeroed(count, sizeof *parts);
  MPI_Type_get_contents(type, integers, addresses, count, unused, (long *)unused + integers, parts);
  for (int i = 0; i < count; i++) {
    int held = examine(parts[i], true);
    holds = i == 0 || held == holds ? held : OTHERS;
  }
  free(unused), free(parts);
  if (is_part) MPI_Type_free(&type);
  return holds;
}

/* How many reals an item of a type has, and how many lie from one item to the next. */
struct measures { int holds, reals, stride; };

static void measure(Name name, char *result) {
  Handle type = TO_C(Type, name);
  int holds = examine(type, false), width = holds == DOUBLES ? 8 : 4, bytes;
  long lower, extent, first, reach;
  MPI_Type_size(type, &bytes), MPI_Type_get_extent(type, &lower, &extent), MPI_Type_get_true_extent(type, &first, &reach);
  /* Its places are found by packing their numbers, and an absolute address has none. */
  if (holds <= FLOATS && ((extent | first | reach) % width || labs(first) + reach > 1L << 32)) holds = OTHERS;
  *(struct measures *)result = (struct measures){holds, bytes / width, extent / width};
}

static void find_places(Name name, int holds, int reals, int *places) {
  Handle type = TO_C(Type, name);
  long first, reach, width = holds == DOUBLES ? 8 : 4;
  MPI_Type_get_true_extent(type, &first, &reach);
  char *numbers = zeroed(reach, 1), *packed = zeroed(reals, width);
  for (long at = 0; at < reach; at += width) *(int *)(numbers + at) = (first + at) / width;
  MPI_Pack(numbers - first, 1, type, packed, reals * width, &(int){0}, WORLD);
  for (int i = 0; i < reals; i++) places[i] = *(int *)(packed + i * width);
  free(numbers), free(packed);
}

/* At most one of the pointers is set, so the analyses see each buffer with its own precision. */
struct buffer {
  double *doubles;
  float *floats;
  struct measures item;
  int *places; /* of an item's reals, unless it is one plain real */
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
  struct measures measures = {is_double(type) ? DOUBLES : is_float(type) ? FLOATS : INTEGERS, 1, 1};
  if (is_double(type) || is_float(type) || is_int(type)) return measures;
  struct measures measured;
  OPAQUE(measure, type, BYTES_OUT(&measured));
  return measured;
}

HELPER bool holds_reals(Name type) { return measures_of(type).holds <= FLOATS; }

/* Its places are to be freed. */
HELPER struct buffer buffer_at(const void *start, Name type) {
  struct buffer buffer = {.item = measures_of(type)};
  if (buffer.item.holds == DOUBLES) buffer.doubles = (double *)start;
  else buffer.floats = (float *)start;
  if (is_double(type) || is_float(type)) return buffer;
  buffer.places = zeroed(buffer.item.reals, sizeof(int));
  OPAQUE(find_places, type, buffer.item.holds, buffer.item.reals, AD_OUT(buffer.places, buffer.item.reals));
  return buffer;
}

HELPER long place_of(const struct buffer *buffer, long first_item, long index) {
  if (!buffer->places) return first_item + index;
  return (first_item + index / buffer->item.reals) * buffer->item.stride + buffer->places[index % buffer->item.reals];
}

HELPER void pack(const struct buffer *from, long first_item, long reals, double *to) {
  if (from->item.holds == DOUBLES)
    for (long i = 0; i < reals; i++) to[i] = from->doubles[place_of(from, first_item, i)];
  else
    for (long i = 0; i < reals; i++) to[i] = from->floats[place_of(from, first_item, i)];
}

HELPER void unpack(const struct buffer *to, long first_item, long reals, const double *from) {
  if (to->item.holds == DOUBLES)
    for (long i = 0; i < reals; i++) to->doubles[place_of(to, first_item, i)] = from[i];
  else
    for (long i = 0; i < reals; i++) to->floats[place_of(to, first_item, i)] = from[i];
}

/* Before a routine is left to the library: its buffer must have no derivative to lose. */
#define REFUSE_IF_ACTIVE(routine, start, type)                                                                       \
  if (measures_of(type).holds != INTEGERS && start)                                                                  \
  __adcc_stop_if_active(start, "`MPI_" #routine "` has no derivative for this datatype or operation, and is given active memory")
