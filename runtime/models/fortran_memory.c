/* Models of the part of flang's runtime that assigns, allocates and associates. */
#include "derived_types.h"

#define STATUS bool has_status, const descriptor *message, SOURCE
/* The numbers, and the texts below, are those that the program sees outside a request. */
enum status { OK, NOT_ALLOCATED = 11, ALREADY_ALLOCATED, NO_MEMORY = 19, SAME_VARIABLE = 109, NOT_WHOLE };

/* The optimiser would take any allocation for a success, and a look beyond the end of a variable for a fault. */
#define OPAQUE __attribute__((pure, nothrow, noinline, optnone))
OPAQUE bool __adcc_storage_is_missing(const char *block) { return !block; }
OPAQUE bool __adcc_storage_is_whole(const char *block, int64_t bytes) {
  return *(const uintptr_t *)(block + ((bytes + 7) & -8)) == ~(uintptr_t)block;
}

HELPER int failure(int status, const char *text, STATUS) {
  require(has_status, text, file, line);
  for (int64_t i = 0; message && i < message->bytes; i++) message->base[i] = *text ? *text++ : ' ';
  return status;
}

/* A new block of `count` elements with the values of `from`, which may be a scalar. */
HELPER void fill(char *block, int64_t count, const descriptor *from) {
  for (int64_t i = 0; i < count; i++) move_element(from, block + i * from->bytes, element(from, i));
  clone_all(derived_type_of(from), block, count);
}

HELPER void release(const descriptor *d, bool finalises) {
  if (finalises) finalise_all(derived_type_of(d), d->base, element_count(d), d->rank);
  destroy_all(derived_type_of(d), d->base, element_count(d));
  free(d->base);
}

/* The type comes from the right-hand side, whose descriptor is more often constant. */
HELPER void assign_element(const descriptor *to, char *target, const descriptor *from, const char *source, bool finalises) {
  const derived_type *type = derived_type_of(from);
  int64_t source_bytes = from->bytes;
  /* Only the declared type's part of an extended type is assigned. */
  if (type && to->bytes != source_bytes) type = derived_type_of(to);
  if (finalises) finalise_all(type, target, 1, to->rank);
  if (is_text(from) && source_bytes < to->bytes) {
    __builtin_memmove(target, source, source_bytes);
    pad(from, target + source_bytes, to->bytes - source_bytes);
  } else if (!type || (type->needs_no_destruction && type->has_no_defined_assignment)) {
    if (type || is_text(from)) __builtin_memmove(target, source, to->bytes);
    else move_element(from, target, source);
  } else {
    assign_object(type, target, source);
  }
}

enum { FINALISES = 1, TAKES_TYPE = 2, KEEPS_LENGTH = 4, IS_FRESH = 8 };

/* A copy of the left-hand side's descriptor. What the two sides must agree in comes from the right-hand side. */
HELPER void view(descriptor *to, const descriptor *variable, const descriptor *from, int flags) {
  bool is_derived = from->extra & HAS_ADDENDUM && from->type == DERIVED;
  bool has_same_type = !is_text(from) && (flags & IS_FRESH || (!(flags & TAKES_TYPE) && !is_derived));
  const descriptor *typed = has_same_type ? from : variable;
  bool may_be_derived = !is_text(from) || (flags & TAKES_TYPE && flags & FINALISES);
  establish(to, from->rank > 0 ? from->rank : variable->rank, may_be_derived && typed->extra & HAS_ADDENDUM);
  to->base = variable->base;
  take_type(to, typed);
  EACH_DIMENSION(k, to->rank, to->dim[k].extent = variable->dim[k].extent, to->dim[k].stride = variable->dim[k].stride);
}

HELPER void assign(descriptor *variable, const descriptor *from, int flags, SOURCE) {
  DESCRIPTOR(to);
  view(to, variable, from, flags);
  bool fits = to->base;
  EACH_DIMENSION(k, from->rank, fits &= to->dim[k].extent == from->dim[k].extent);
  bool takes_type = flags & TAKES_TYPE || (is_text(from) && !(flags & KEEPS_LENGTH));
  if (takes_type) fits &= to->bytes == from->bytes && to->type == from->type && derived_type_of(to) == derived_type_of(from);
  int64_t count = from->rank > 0 ? element_count(from) : element_count(to);
  if (variable->attribute == ALLOCATABLE && !fits) {
    require(to->base || to->rank == from->rank, "a scalar is assigned to an array that is not allocated", file, line);
    const derived_type *type = derived_type_of(takes_type ? from : to);
    int64_t bytes = takes_type ? from->bytes : to->bytes;
    char *block = new_block(count * bytes);
    if (bytes == from->bytes && (flags & IS_FRESH || !type || type->has_no_defined_assignment)) {
      fill(block, count, from);
    } else {
      require(!takes_type, "defined assignment within a polymorphic value cannot be differentiated", file, line);
      initialise_all(type, block, count);
      for (int64_t i = 0; i < count; i++) assign_element(to, block + i * bytes, from, element(from, i), false);
    }
    if (to->base && flags & IS_FRESH) free(to->base);
    else if (to->base) release(to, flags & FINALISES);
    if (takes_type) take_type(variable, from);
    variable->base = block;
    EACH_DIMENSION(k, from->rank, set_bounds(&variable->dim[k], from->dim[k].lower, from->dim[k].extent));
    EACH_DIMENSION(k, to->rank, variable->dim[k].stride = bytes, bytes *= variable->dim[k].extent);
    return;
  }
  require(count == element_count(to), "the two sides of an assignment differ in size", file, line);
  const derived_type *type = derived_type_of(from);
  /* A FINAL procedure would wipe a source that is the target. */
  bool may_lose_source = type && !type->needs_no_finalisation && from->base == to->base;
  if (flags & IS_FRESH && type) {
    /* The compiler's own copies run no defined assignment. */
    EACH_ELEMENT(to, at, i, move_element(from, at, element(from, i)), clone_all(type, at, 1));
  } else if (flags & IS_FRESH || (from->rank == 0 && !may_lose_source)) {
    EACH_ELEMENT(to, at, i, assign_element(to, at, from, element(from, i), flags & FINALISES));
  } else if (!type && is_contiguous(to) && is_contiguous(from) && to->bytes == from->bytes &&
             (to->base <= from->base || to->base >= from->base + count * from->bytes)) {
    move(from->type, to->base, from->base, count * from->bytes);
  } else {
    /* The two sides may overlap. */
    int64_t given = from->rank ? count : 1, step = from->rank ? from->bytes : 0;
    char *copy = new_block(given * from->bytes);
    gather(copy, from), clone_all(type, copy, given);
    EACH_ELEMENT(to, at, i, assign_element(to, at, from, copy + i * step, flags & FINALISES));
    destroy_all(type, copy, given);
    free(copy);
  }
}

#define ASSIGNMENT(name, flags) \
  void FORTRAN(name)(descriptor *to, const descriptor *from, SOURCE) { assign(to, from, flags, file, line); }
ASSIGNMENT(Assign, FINALISES)
ASSIGNMENT(AssignTemporary, TAKES_TYPE | IS_FRESH)
ASSIGNMENT(AssignPolymorphic, FINALISES | TAKES_TYPE)
ASSIGNMENT(AssignExplicitLengthCharacter, KEEPS_LENGTH)

HELPER void take_mold(descriptor *to, const descriptor *mold) {
  take_type(to, mold);
  EACH_DIMENSION(k, mold->rank, set_bounds(&to->dim[k], mold->dim[k].lower, mold->dim[k].extent));
}

void FORTRAN(CopyInAssign)(descriptor *temporary, const descriptor *variable, SOURCE) {
  establish(temporary, variable->rank, variable->extra & HAS_ADDENDUM);
  take_mold(temporary, variable);
  gather(temporary->base = new_block(set_strides(temporary)), variable);
}

void FORTRAN(CopyOutAssign)(descriptor *variable, descriptor *temporary, SOURCE) {
  if (variable) scatter(variable, temporary->base);
  free(temporary->base);
  temporary->base = NULL;
}

void FORTRAN(ShallowCopyDirect)(const descriptor *to, const descriptor *from, SOURCE) {
  for (int64_t i = 0, n = element_count(from); i < n; i++) move_element(from, element(to, i), element(from, i));
}

bool FORTRAN(IsContiguous)(const descriptor *d) { return is_contiguous(d); }

void FORTRAN(Initialize)(const descriptor *d, SOURCE) {
  for (int64_t i = 0, n = element_count(d); i < n; i++) initialise_all(derived_type_of(d), element(d, i), 1);
}

HELPER void destroy(const descriptor *d, bool finalises) {
  for (int64_t i = 0, n = d->base ? element_count(d) : 0; i < n; i++) {
    if (finalises) finalise_all(derived_type_of(d), element(d, i), 1, d->rank);
    destroy_all(derived_type_of(d), element(d, i), 1);
  }
}
void FORTRAN(Destroy)(const descriptor *d) { destroy(d, true); }
void FORTRAN(DestroyWithoutFinalization)(const descriptor *d) { destroy(d, false); }

/* DEALLOCATE outside the request checks a pointer's block for the complement of its address, after the data. */
HELPER int allocate(descriptor *d, bool is_pointer, const descriptor *source, STATUS) {
  if (!is_pointer && d->base) return failure(ALREADY_ALLOCATED, "Base address is not null", has_status, message, file, line);
  int64_t bytes = set_strides(d), padded = (bytes + 7) & -8;
  int64_t room = is_pointer ? padded + 8 : bytes;
  char *block = d->base = has_status ? malloc(room ? room : 1) : new_block(room);
  if (has_status && __adcc_storage_is_missing(block)) return failure(NO_MEMORY, "Memory allocation failed", true, message, file, line);
  if (is_pointer) *(uintptr_t *)(block + padded) = ~(uintptr_t)block;
  if (!source) initialise_all(derived_type_of(d), block, element_count(d));
  else if (!is_text(source) || d->bytes == source->bytes) fill(block, element_count(d), source);
  else
    for (int64_t i = 0; i < element_count(d); i++) assign_element(d, element(d, i), source, element(source, i), false);
  return OK;
}

HELPER int deallocate(descriptor *d, bool is_pointer, STATUS) {
  if (!d->base) return failure(NOT_ALLOCATED, "Base address is null", has_status, message, file, line);
  if (is_pointer && has_status && !__adcc_storage_is_whole(d->base, element_count(d) * d->bytes))
    return failure(NOT_WHOLE, "DEALLOCATE of a pointer that is not the whole content of a pointer ALLOCATE", true, message, file, line);
  release(d, true);
  d->base = NULL;
  return OK;
}

HELPER void take_declared_type(descriptor *d, const derived_type *type) {
  set_derived_type(d, type);
  d->type = type ? DERIVED : -1;
  if (type) d->bytes = type->bytes;
}

#define STORAGE(Kind, is_pointer)                                                                          \
  void FORTRAN(Kind##SetBounds)(descriptor *d, int k, int64_t lower, int64_t upper) {                      \
    if (is_pointer || !d->base) set_bounds(&d->dim[k], lower, upper - lower + 1);                          \
  }                                                                                                        \
  void FORTRAN(Kind##ApplyMold)(descriptor *d, const descriptor *mold, int rank UNUSED) {                  \
    if (is_pointer || !d->base) take_mold(d, mold);                                                        \
  }                                                                                                        \
  int FORTRAN(Kind##AllocateSource)(descriptor *d, const descriptor *source, STATUS) {                     \
    return allocate(d, is_pointer, source, has_status, message, file, line);                               \
  }                                                                                                        \
  int FORTRAN(Kind##Deallocate)(descriptor *d, STATUS) { return deallocate(d, is_pointer, has_status, message, file, line); } \
  int FORTRAN(Kind##DeallocatePolymorphic)(descriptor *d, const derived_type *declared, STATUS) {          \
    int status = deallocate(d, is_pointer, has_status, message, file, line);                               \
    if (status == OK) take_declared_type(d, declared);                                                     \
    return status;                                                                                         \
  }
STORAGE(Allocatable, false)
STORAGE(Pointer, true)

int FORTRAN(AllocatableAllocate)(descriptor *d, int64_t *stream UNUSED, STATUS, void *copier UNUSED) {
  return allocate(d, false, NULL, has_status, message, file, line);
}

int FORTRAN(PointerAllocate)(descriptor *d, STATUS, void *copier UNUSED) {
  return allocate(d, true, NULL, has_status, message, file, line);
}

void FORTRAN(AllocatableInitDerivedForAllocate)(descriptor *d, const derived_type *type, int rank UNUSED, int corank UNUSED) {
  if (!d->base) take_declared_type(d, type);
}

void FORTRAN(PointerNullifyDerived)(descriptor *d, const derived_type *type, int rank, int corank UNUSED) {
  establish(d, rank, true);
  d->attribute = POINTER;
  take_declared_type(d, type);
}

HELPER void associate(descriptor *to, const descriptor *target) {
  take_mold(to, target);
  to->base = target->base;
  EACH_DIMENSION(k, target->rank, to->dim[k].stride = target->dim[k].stride);
}

int FORTRAN(MoveAlloc)(descriptor *to, descriptor *from, const derived_type *declared, STATUS) {
  if (to == from && to->base) return failure(SAME_VARIABLE, "MOVE_ALLOC passed the same address as to and from", has_status, message, file, line);
  if (to->base) release(to, true);
  associate(to, from);
  from->base = NULL;
  if (declared) take_declared_type(from, declared);
  return OK;
}

void FORTRAN(PointerAssociateScalar)(descriptor *d, void *target) { d->base = target; }
void FORTRAN(PointerAssociate)(descriptor *d, const descriptor *target) { associate(d, target); }

void FORTRAN(PointerAssociateLowerBounds)(descriptor *d, const descriptor *target, const descriptor *lower) {
  associate(d, target);
  EACH_DIMENSION(k, target->rank, set_bounds(&d->dim[k], integer_at(lower, k), target->dim[k].extent));
}

HELPER void remap(descriptor *d, const descriptor *target, const descriptor *bounds) {
  int64_t stride = target->dim[0].stride;
  d->base = target->base;
  for (int k = 0; k < bounds->dim[1].extent; stride *= d->dim[k++].extent) {
    set_bounds(&d->dim[k], integer_at(bounds, 2 * k), integer_at(bounds, 2 * k + 1) - integer_at(bounds, 2 * k) + 1);
    d->dim[k].stride = stride;
  }
}

void FORTRAN(PointerAssociateRemapping)(descriptor *d, const descriptor *target, const descriptor *bounds, SOURCE) {
  take_type(d, target), remap(d, target, bounds);
}

void FORTRAN(PointerAssociateRemappingMonomorphic)(descriptor *d, const descriptor *target, const descriptor *bounds, SOURCE) {
  remap(d, target, bounds);
}

/* An array constructor whose size is not known in advance. flang leaves room for ten words. */
typedef struct {
  descriptor *to;
  int64_t count, room;
  bool takes_length;
} constructor;

void FORTRAN(InitArrayConstructorVector)(constructor *c, descriptor *to, bool takes_length, SOURCE) {
  c->to = to, c->count = 0, c->room = to->base ? to->dim[0].extent : 0, c->takes_length = takes_length;
}

HELPER char *extend(constructor *c, int64_t added) {
  descriptor *to = c->to;
  if (!to->base || c->count + added > c->room) {
    char *block = new_block((c->room = 2 * c->count + added) * to->bytes);
    if (to->base) move(to->type, block, to->base, c->count * to->bytes), free(to->base);
    to->base = block, to->dim[0].lower = 1, to->dim[0].extent = 0, to->dim[0].stride = to->bytes;
  }
  c->count += added;
  if (c->count > to->dim[0].extent) to->dim[0].extent = c->count;
  return to->base + (c->count - added) * to->bytes;
}

void FORTRAN(PushArrayConstructorValue)(constructor *c, const descriptor *from) {
  if (c->takes_length && !c->to->base) c->to->bytes = from->bytes;
  int64_t count = element_count(from);
  char *room = extend(c, count);
  if (!is_text(from)) fill(room, count, from);
  else
    for (int64_t i = 0; i < count; i++) assign_element(c->to, room + i * c->to->bytes, from, element(from, i), false);
}

void FORTRAN(PushArrayConstructorSimpleScalar)(constructor *c, const void *from) {
  move_element(c->to, extend(c, 1), from);
}

/* The stacks on which WHERE and FORALL keep the values and the targets of assignments that may overlap. */
typedef struct {
  int64_t count, room;
  descriptor **items;
} stack;

HELPER descriptor *push(stack *s, const descriptor *from) {
  if (s->count == s->room) {
    descriptor **items = (descriptor **)new_block((s->room = 2 * s->room + 8) * sizeof *items);
    for (int64_t i = 0; i < s->count; i++) items[i] = s->items[i];
    free(s->items);
    s->items = items;
  }
  descriptor *d = s->items[s->count++] = (descriptor *)new_block(sizeof *d + from->rank * sizeof(dimension) + 16);
  establish(d, from->rank, from->extra & HAS_ADDENDUM);
  associate(d, from);
  return d;
}

void FORTRAN(PushDescriptor)(stack *s, const descriptor *from) { push(s, from)->attribute = from->attribute; }

void FORTRAN(PushValue)(stack *s, const descriptor *from) {
  descriptor *d = push(s, from);
  fill(d->base = new_block(set_strides(d)), element_count(from), from);
}

#define STACK(Item, owns)                                              \
  stack *FORTRAN(Create##Item##Stack)(SOURCE) {                        \
    stack *s = (stack *)new_block(sizeof *s);                          \
    s->count = s->room = 0, s->items = NULL;                           \
    return s;                                                          \
  }                                                                    \
  void FORTRAN(Item##At)(stack *s, int64_t i, descriptor *result) {    \
    establish(result, s->items[i]->rank, s->items[i]->extra);          \
    associate(result, s->items[i]);                                    \
    result->attribute = s->items[i]->attribute;                        \
  }                                                                    \
  void FORTRAN(Destroy##Item##Stack)(stack *s) {                       \
    for (int64_t i = 0; i < s->count; free(s->items[i++]))             \
      if (owns) release(s->items[i], false);                           \
    free(s->items), free(s);                                           \
  }
STACK(Value, true)
STACK(Descriptor, false)
