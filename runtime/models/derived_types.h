/* Initialises, copies, assigns and destroys values of derived types, by flang's descriptions of them.
 *
 * A `by_type_` function handles one component and calls itself for the rest. Where the type is a constant, the engine
 * makes a copy of it for each component, and the description folds away. */
#pragma once
#include "fortran.h"

#define POINTER_TO(T, words) struct { const T *base; int64_t header[2], rest[words]; }
#define COUNT(list) ((list).base ? (list).rest[1] : 0)

enum genre { DATA = 1, POINTER_COMPONENT, ALLOCATABLE_COMPONENT };
enum category { INTEGER, UNSIGNED, REAL, COMPLEX, TEXT, LOGICAL, STRUCTURE };
enum special { SCALAR_ASSIGNMENT = 1, ELEMENTAL_ASSIGNMENT, ELEMENTAL_FINAL = 7, ASSUMED_RANK_FINAL, SCALAR_FINAL };

typedef struct { int64_t genre, value; } type_value;
typedef struct { int64_t name[3], offset; void *initial; } procedure_component;
typedef struct { uint8_t which, takes_descriptors, rest[6]; void *procedure; } special_binding;

typedef struct {
  int64_t name[3];
  uint8_t genre, category, kind, rank;
  int64_t offset;
  type_value length;
  POINTER_TO(struct derived_type, 2) derived;
  int64_t length_parameters[8];
  POINTER_TO(type_value, 8) bounds;
  const char *initial;
} component;

typedef struct derived_type {
  int64_t bindings[8], name[3], bytes, parameters[17];
  POINTER_TO(component, 5) components;
  POINTER_TO(procedure_component, 5) procedures;
  POINTER_TO(special_binding, 5) specials;
  uint32_t special_set;
  bool has_parent, needs_no_initialisation, needs_no_destruction, needs_no_finalisation, has_no_defined_assignment;
} derived_type;

#define PARTS(type) (type)->components.base, COUNT((type)->components)
static void by_type_initialise(const component *, int64_t left, char *object);
static void by_type_clone(const component *, int64_t left, char *object);
static void by_type_finalise(const component *, int64_t left, char *object);
static void by_type_destroy(const component *, int64_t left, char *object);
static void by_type_assign(const component *, int64_t left, char *to, const char *from);

HELPER int64_t count_of(const component *c) {
  int64_t count = 1;
  EACH_DIMENSION(k, c->rank, int64_t extent = c->bounds.base[2 * k + 1].value - c->bounds.base[2 * k].value + 1;
                 count *= extent > 0 ? extent : 0);
  return count;
}

HELPER int64_t element_bytes_of(const component *c) {
  int64_t kind = c->kind == 10 ? 16 : c->kind == 3 ? 2 : c->kind;
  if (c->category == STRUCTURE) return c->derived.base ? c->derived.base->bytes : 0;
  return c->category == COMPLEX ? 2 * kind : c->category == TEXT ? kind * c->length.value : kind;
}

HELPER int type_code_of(const component *c) {
  int size = __builtin_ctz(c->kind | 32), real = c->kind == 16 ? 4 : c->kind == 10 ? 2 : c->kind < 4 ? c->kind - 4 : size - 2;
  switch (c->category) {
  case INTEGER: return 7 + size;
  case UNSIGNED: return 45 + size;
  case REAL: return REAL4 + real;
  case COMPLEX: return COMPLEX4 + real;
  case TEXT: return size ? 42 + size : CHARACTER;
  case LOGICAL: return size ? 12 + size : 39;
  default: return c->derived.base ? DERIVED : -1;
  }
}

HELPER int64_t descriptor_bytes_of(const component *c) {
  return sizeof(descriptor) + c->rank * sizeof(dimension) + (c->category == STRUCTURE ? 16 : 0);
}

/* These say what a component's descriptor holds, from the description where that can tell. */
HELPER const derived_type *type_held(const component *c, const descriptor *d) {
  return c->category == STRUCTURE ? *(const derived_type *const *)&d->dim[c->rank] : NULL;
}

HELPER int64_t count_held(const component *c, const descriptor *d) {
  int64_t count = 1;
  EACH_DIMENSION(k, c->rank, count *= d->dim[k].extent);
  return count;
}

HELPER const special_binding *special(const derived_type *type, int which) {
  uint32_t bit = 1u << which;
  return type->special_set & bit ? type->specials.base + __builtin_popcount(type->special_set & (bit - 1)) : NULL;
}

/* The argument for a special procedure: an address, or a descriptor of a scalar made in `room`. */
HELPER void *argument_for(bool wants_descriptor, int64_t room[5], const derived_type *type, const char *object) {
  if (!wants_descriptor) return (char *)object;
  descriptor *d = (descriptor *)room;
  establish(d, 0, true);
  d->base = (char *)object, d->bytes = type->bytes, d->type = DERIVED, d->attribute = PLAIN;
  set_derived_type(d, type);
  return d;
}

HELPER void initialise(const derived_type *type, char *object) {
  by_type_initialise(PARTS(type), object);
  for (int64_t k = 0; k < COUNT(type->procedures); k++)
    *(void **)(object + type->procedures.base[k].offset) = type->procedures.base[k].initial;
}

HELPER void finalise(const derived_type *type, char *object, int rank) {
  const special_binding *final = rank == 0 ? special(type, SCALAR_FINAL) : NULL;
  require(rank == 0 || !special(type, SCALAR_FINAL + rank), "a FINAL procedure for arrays cannot be differentiated", NULL, 0);
  require(!special(type, ASSUMED_RANK_FINAL), "an assumed-rank FINAL procedure cannot be differentiated", NULL, 0);
  if (!final) final = special(type, ELEMENTAL_FINAL);
  int64_t room[5];
  if (final) ((void (*)(void *))final->procedure)(argument_for(final->takes_descriptors & 1, room, type, object));
  /* The parent is the first component, and is finalised last. */
  by_type_finalise(type->components.base + type->has_parent, COUNT(type->components) - type->has_parent, object);
  by_type_finalise(type->components.base, type->has_parent, object);
}

/* Each of these is for `count` adjacent elements, of a type that is null if it is intrinsic. */
#define EACH_OBJECT(type, is_needless, first, count, ...) \
  if (type && !type->is_needless)                         \
    for (int64_t i = 0, n = (count); i < n; i++) {        \
      char *object = (first) + i * type->bytes;           \
      __VA_ARGS__;                                        \
    }

HELPER void initialise_all(const derived_type *type, char *first, int64_t count) {
  EACH_OBJECT(type, needs_no_initialisation, first, count, initialise(type, object))
}

HELPER void clone_all(const derived_type *type, char *first, int64_t count) {
  EACH_OBJECT(type, needs_no_destruction, first, count, by_type_clone(PARTS(type), object))
}

HELPER void finalise_all(const derived_type *type, char *first, int64_t count, int rank) {
  EACH_OBJECT(type, needs_no_finalisation, first, count, finalise(type, object, rank))
}

HELPER void destroy_all(const derived_type *type, char *first, int64_t count) {
  EACH_OBJECT(type, needs_no_destruction, first, count, by_type_destroy(PARTS(type), object))
}

HELPER char *copy_of_held(const component *c, const descriptor *d) {
  int64_t count = count_held(c, d);
  char *copy = new_block(count * d->bytes);
  move(type_code_of(c), copy, d->base, count * d->bytes);
  clone_all(type_held(c, d), copy, count);
  return copy;
}

static void by_type_initialise(const component *c, int64_t left, char *object) {
  if (left == 0) return;
  char *part = object + c->offset;
  if (c->genre == DATA && c->initial) {
    __builtin_memcpy(part, c->initial, count_of(c) * element_bytes_of(c));
  } else if (c->genre == DATA) {
    initialise_all(c->derived.base, part, count_of(c));
  } else if (c->initial) {
    __builtin_memcpy(part, c->initial, descriptor_bytes_of(c));
  } else {
    descriptor *d = (descriptor *)part;
    establish(d, c->rank, c->category == STRUCTURE);
    d->bytes = element_bytes_of(c), d->type = type_code_of(c);
    d->attribute = c->genre == POINTER_COMPONENT ? POINTER : ALLOCATABLE;
    set_derived_type(d, c->derived.base);
  }
  by_type_initialise(c + 1, left - 1, object);
}

/* Turns a copy of the bytes into a value with allocations of its own. */
static void by_type_clone(const component *c, int64_t left, char *object) {
  if (left == 0) return;
  descriptor *d = (descriptor *)(object + c->offset);
  if (c->genre == DATA) clone_all(c->derived.base, object + c->offset, count_of(c));
  else if (c->genre == ALLOCATABLE_COMPONENT && d->base) d->base = copy_of_held(c, d);
  by_type_clone(c + 1, left - 1, object);
}

static void by_type_finalise(const component *c, int64_t left, char *object) {
  if (left == 0) return;
  descriptor *d = (descriptor *)(object + c->offset);
  if (c->genre == DATA) finalise_all(c->derived.base, object + c->offset, count_of(c), c->rank);
  else if (c->genre == ALLOCATABLE_COMPONENT && d->base) finalise_all(type_held(c, d), d->base, count_held(c, d), c->rank);
  by_type_finalise(c + 1, left - 1, object);
}

static void by_type_destroy(const component *c, int64_t left, char *object) {
  if (left == 0) return;
  descriptor *d = (descriptor *)(object + c->offset);
  if (c->genre == DATA) {
    destroy_all(c->derived.base, object + c->offset, count_of(c));
  } else if (c->genre == ALLOCATABLE_COMPONENT && d->base) {
    destroy_all(type_held(c, d), d->base, count_held(c, d));
    free(d->base);
    d->base = NULL;
  }
  by_type_destroy(c + 1, left - 1, object);
}

HELPER void assign_object(const derived_type *type, char *to, const char *from) {
  by_type_assign(PARTS(type), to, from);
  for (int64_t k = 0; k < COUNT(type->procedures); k++)
    *(void **)(to + type->procedures.base[k].offset) = *(void *const *)(from + type->procedures.base[k].offset);
}

HELPER void assign_data(const component *c, char *to, const char *from) {
  const derived_type *type = c->derived.base;
  if (!type || (type->needs_no_destruction && type->has_no_defined_assignment)) {
    move(type_code_of(c), to, from, count_of(c) * element_bytes_of(c));
    return;
  }
  const special_binding *defined = c->rank == 0 ? special(type, SCALAR_ASSIGNMENT) : NULL;
  if (!defined) defined = special(type, ELEMENTAL_ASSIGNMENT);
  for (int64_t i = 0, n = count_of(c); i < n; i++, to += type->bytes, from += type->bytes) {
    int64_t to_room[5], from_room[5];
    if (!defined) assign_object(type, to, from);
    else
      ((void (*)(void *, void *))defined->procedure)(argument_for(defined->takes_descriptors & 1, to_room, type, to),
                                                     argument_for(defined->takes_descriptors & 2, from_room, type, from));
  }
}

static void by_type_assign(const component *c, int64_t left, char *to, const char *from) {
  if (left == 0) return;
  descriptor *d = (descriptor *)(to + c->offset);
  const descriptor *source = (const descriptor *)(from + c->offset);
  char *old = NULL;
  const derived_type *old_type = NULL;
  int64_t old_count = 0;
  if (c->genre == DATA) {
    assign_data(c, to + c->offset, from + c->offset);
  } else if (c->genre == POINTER_COMPONENT) {
    __builtin_memmove(d, source, descriptor_bytes_of(c));
  } else {
    require(!c->derived.base || c->derived.base->has_no_defined_assignment,
            "defined assignment of an allocatable component cannot be differentiated", NULL, 0);
    /* A block of the right size is kept, since reverse mode cannot reallocate marked memory. */
    bool is_kept = c->category != STRUCTURE && d->base && source->base && d->bytes == source->bytes &&
                   count_held(c, d) == count_held(c, source);
    if (is_kept) {
      move(type_code_of(c), d->base, source->base, count_held(c, d) * d->bytes);
    } else if (d->base || source->base) {
      old = d->base, old_type = type_held(c, d), old_count = count_held(c, d);
      d->base = source->base ? copy_of_held(c, source) : NULL;
    }
    d->bytes = source->bytes, d->type = source->type;
    EACH_DIMENSION(k, c->rank, d->dim[k].lower = source->dim[k].lower, d->dim[k].extent = source->dim[k].extent,
                   d->dim[k].stride = source->dim[k].stride);
    if (c->category == STRUCTURE) *(const derived_type **)&d->dim[c->rank] = type_held(c, source);
  }
  by_type_assign(c + 1, left - 1, to, from);
  /* Last, because the source may lie in the old block, as in `list = list%next`. */
  if (old) destroy_all(old_type, old, old_count), free(old);
}
