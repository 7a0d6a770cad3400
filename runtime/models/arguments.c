/* What a Fortran request does with its arguments before and after its entry. An outer request differentiates this. */
#include "../../c-headers/adcc/split.h"
#include "derived_types.h"

char *__adcc_argument_copy(const descriptor *d) {
  char *copy = new_block(element_count(d) * d->bytes);
  gather(copy, d);
  return copy;
}

/* The elements in contiguous memory. The last extent of an assumed-size array is negative. */
char *__adcc_argument_pack(const descriptor *d) { return !d->base || is_contiguous(d) ? d->base : __adcc_argument_copy(d); }

void __adcc_argument_unpack(const descriptor *d, char *packed) {
  if (!d->base || is_contiguous(d)) return;
  scatter(d, packed);
  free(packed);
}

/* The same for an array that was only read. */
void __adcc_argument_discard(const descriptor *d, char *packed) {
  if (d->base && !is_contiguous(d)) free(packed);
}

__attribute__((noinline)) _Noreturn static void __adcc_stop_at_argument(const char *message) {
  (void)IS_CAUGHT(true, "%s", message), fputs(message, stderr), exit(1);
}

static void insist(bool holds, const char *message) {
  if (!holds) __adcc_stop_at_argument(message);
}

/* Sections that are only read may overlap. So the adjoints of a shadow move to its copy, and are added back. A derived type
 * cannot be added, so a second copy tells whether another section has changed it. */
HELPER bool can_add(const descriptor *d) {
  return d->type == REAL4 || d->type == REAL8 || d->type == COMPLEX4 || d->type == COMPLEX8;
}

char *__adcc_argument_take(const descriptor *d) {
  if (!d->base || is_contiguous(d)) return d->base;
  int64_t bytes = element_count(d) * d->bytes;
  char *copy = new_block(can_add(d) ? bytes : 2 * bytes);
  gather(copy, d);
  if (can_add(d)) EACH_ELEMENT(d, at, i, (void)i, __builtin_memset(at, 0, d->bytes));
  else gather(copy + bytes, d);
  return copy;
}

#define ADD_REALS(T, to, from, bytes) \
  for (int64_t k = 0; k < (bytes) / (int64_t)sizeof(T); k++) ((T *)(to))[k] += ((const T *)(from))[k]

void __adcc_argument_add_back(const descriptor *d, char *copy, const char *message) {
  if (!d->base || is_contiguous(d)) return;
  if (d->type == REAL8 || d->type == COMPLEX8) {
    EACH_ELEMENT(d, at, i, ADD_REALS(double, at, copy + i * d->bytes, d->bytes));
  } else if (can_add(d)) {
    EACH_ELEMENT(d, at, i, ADD_REALS(float, at, copy + i * d->bytes, d->bytes));
  } else {
    EACH_ELEMENT(d, at, i, insist(!__builtin_memcmp(at, copy + (element_count(d) + i) * d->bytes, d->bytes), message));
    scatter(d, copy);
  }
  free(copy);
}

char *__adcc_argument_contiguous(const descriptor *d, const char *message) { return insist(is_contiguous(d), message), d->base; }

static void match_components(const derived_type *, const char *value, const char *shadow, int64_t count, const char *message);

HELPER void match(const descriptor *value, const descriptor *shadow, int added_rank, const char *message) {
  bool is_alike = !value->base == !shadow->base && value->type == shadow->type && value->bytes == shadow->bytes &&
                  value->rank + added_rank == shadow->rank && derived_type_of(value) == derived_type_of(shadow);
  if (is_alike)
    EACH_DIMENSION(k, value->rank, int64_t wanted = value->dim[k].extent, given = shadow->dim[k].extent;
                   is_alike &= wanted < 0 || given < 0 || wanted == given);
  insist(is_alike, message);
}

HELPER void match_elements(const descriptor *value, const descriptor *shadow, const char *message) {
  const derived_type *type = value->base && value->type == DERIVED ? derived_type_of(value) : NULL;
  if (!type || (type->needs_no_destruction && type->needs_no_initialisation) || element_count(value) <= 0) return;
  int64_t count = element_count(value), all = element_count(shadow);
  /* With lanes, the shadow has several times as many. */
  for (int64_t i = 0; i < (shadow->rank > value->rank ? all : count < all ? count : all); i++)
    match_components(type, element(value, i % count), element(shadow, i), 1, message);
}

/* Only a component that both have can be compared. A shadow without it makes it a constant. Pointers may go round in
 * circles, so they are not followed. */
static void match_components(const derived_type *type, const char *value, const char *shadow, int64_t count, const char *message) {
  for (; type && count > 0; count--, value += type->bytes, shadow += type->bytes)
    for (const component *c = type->components.base; c < type->components.base + COUNT(type->components); c++) {
      const descriptor *own = (const descriptor *)(value + c->offset), *twin = (const descriptor *)(shadow + c->offset);
      if (c->genre == DATA && c->category == STRUCTURE) match_components(c->derived.base, (char *)own, (char *)twin, count_of(c), message);
      bool has_reals = c->category == REAL || c->category == COMPLEX || c->category == STRUCTURE;
      if (c->genre == DATA || !has_reals || !own->base || !twin->base) continue;
      if (c->genre == POINTER_COMPONENT) insist(count_held(c, own) <= count_held(c, twin), message);
      else match(own, twin, 0, message), match_elements(own, twin, message);
    }
}

void __adcc_argument_match(const descriptor *value, const descriptor *shadow, const char *message) {
  match(value, shadow, 0, message), match_elements(value, shadow, message);
}

/* An assumed-size array has at least one element. */
int64_t __adcc_argument_extent(const descriptor *d) { return (element_count(d) < 0 ? 1 : element_count(d)) * d->bytes; }

/* The lowest address of a section that has to be copied, and how far it reaches from there. */
char *__adcc_argument_source(const descriptor *d) {
  if (!d->base || is_contiguous(d)) return NULL;
  char *start = d->base;
  EACH_DIMENSION(k, d->rank, if (d->dim[k].stride < 0) start += (d->dim[k].extent - 1) * d->dim[k].stride);
  return start;
}

int64_t __adcc_argument_span(const descriptor *d) {
  int64_t bytes = d->bytes;
  EACH_DIMENSION(k, d->rank, bytes += (d->dim[k].extent - 1) * __builtin_llabs(d->dim[k].stride));
  return bytes;
}

__attribute__((nothrow)) void __ad_extent(const void *, size_t);

/* Says that an allocatable component is marked memory. */
void __adcc_argument_announce(const char *object, int64_t offset) {
  const descriptor *d = (const descriptor *)(object + offset);
  __ad_extent(d->base, element_count(d) * d->bytes);
}

/* A copy of a descriptor, for a shadow that is contiguous. */
void __adcc_argument_describe(descriptor *to, const descriptor *from, int64_t bytes, char *base) {
  __builtin_memcpy(to, from, bytes);
  to->base = is_contiguous(from) ? base : NULL;
}

/* Allocatable and pointer arguments. The bytes of one lane of the shadow are the room of their marked copy. */
int64_t __adcc_argument_room(const descriptor *shadow, int64_t lanes) {
  return shadow->base ? element_count(shadow) * shadow->bytes / lanes : 0;
}

void __adcc_argument_fit(const descriptor *value, const descriptor *shadow, const char *message, int64_t lanes) {
  if (!value->base) return;
  if (value->rank > 1) match(value, shadow, shadow->rank - value->rank, message);
  insist(value->type == shadow->type && element_count(value) * value->bytes <= __adcc_argument_room(shadow, lanes), message);
  match_elements(value, shadow, message);
}

void __adcc_argument_own(const descriptor *own, const descriptor *twin, bool is_allocatable, const char *message) {
  bool is_alike = (own->attribute == ALLOCATABLE) == is_allocatable && own->attribute == twin->attribute;
  if (own->base && element_count(own) > 1) EACH_DIMENSION(k, own->rank, is_alike &= own->dim[k].stride == twin->dim[k].stride);
  insist(is_alike, message);
}

static void follow_components(const derived_type *, const char *value, char *shadow, int64_t count);

/* Forward mode gives a shadow its new elements, but not all the integers that describe them. */
void __adcc_argument_follow(const descriptor *own, descriptor *twin) {
  if (!own->base || !twin->base || own->base == twin->base) return;
  bool is_alike = own->bytes == twin->bytes && own->type == twin->type && own->rank == twin->rank;
  if (is_alike) EACH_DIMENSION(k, own->rank, is_alike &= own->dim[k].extent == twin->dim[k].extent);
  int64_t bytes = sizeof *own + own->rank * sizeof(dimension) + (own->extra & HAS_ADDENDUM ? 8 : 0);
  if (!is_alike) __builtin_memcpy(&twin->bytes, &own->bytes, bytes - sizeof own->base);
  if (own->type == DERIVED) follow_components(derived_type_of(own), own->base, twin->base, element_count(own));
}

static void follow_components(const derived_type *type, const char *value, char *shadow, int64_t count) {
  for (; type && !type->needs_no_destruction && count > 0; count--, value += type->bytes, shadow += type->bytes)
    for (const component *c = type->components.base; c < type->components.base + COUNT(type->components); c++) {
      if (c->genre == DATA && c->category == STRUCTURE) follow_components(c->derived.base, value + c->offset, shadow + c->offset, count_of(c));
      if (c->genre == ALLOCATABLE_COMPONENT) __adcc_argument_follow((const descriptor *)(value + c->offset), (descriptor *)(shadow + c->offset));
    }
}

/* A number for the extents of an array, all but the last. */
int64_t __adcc_argument_form(const descriptor *d, int8_t rank) {
  uint64_t form = 0;
  if (d->base) EACH_DIMENSION(k, rank - 1, form = form * 0x9e3779b97f4a7c15u + d->dim[k].extent);
  return form;
}

char *__adcc_argument_copy_with_room(const descriptor *d, int64_t room) {
  char *copy = __builtin_memset(new_block(room), 0, room);
  if (d->base) gather(copy, d);
  return copy;
}

void __adcc_argument_put(const descriptor *d, const char *copy) {
  if (d->base) scatter(d, copy);
}

/* The end of a list that has grown has no seeds, but it does have tangents. */
void __adcc_argument_get(const descriptor *d, char *copy, int64_t room, int64_t form, bool is_forward, const char *message) {
  int64_t bytes = d->base ? element_count(d) * d->bytes : 0;
  bool has_form = bytes == room && __adcc_argument_form(d, d->rank) == form;
  insist(!bytes || (d->rank > 1 ? has_form || (!room && !is_forward) : bytes <= room || !is_forward), message);
  if (bytes) EACH_ELEMENT(d, at, i, if (i * d->bytes < room) move_element(d, copy + i * d->bytes, at));
}

/* The last dimension of the shadow counts the lanes. */
void __adcc_argument_match_lanes(const descriptor *value, const descriptor *shadow, const char *message, int64_t lanes) {
  if (!value->base && !shadow->base) return;
  match(value, shadow, 1, message);
  insist(shadow->dim[value->rank].extent < 0 || shadow->dim[value->rank].extent == lanes, message);
  match_elements(value, shadow, message);
}

int64_t __adcc_argument_lane_bytes(const descriptor *shadow) {
  int64_t bytes = shadow->bytes;
  EACH_DIMENSION(k, shadow->rank - 1, bytes *= shadow->dim[k].extent);
  return bytes;
}

int64_t __adcc_argument_reals(const descriptor *d, int64_t size, const char *message) {
  bool is_expected = size == 4 ? d->type == REAL4 || d->type == COMPLEX4 : d->type == REAL8 || d->type == COMPLEX8;
  insist(is_expected && element_count(d) >= 0, message);
  return element_count(d) * (d->type >= COMPLEX4 ? 2 : 1);
}

void __adcc_argument_shape(const descriptor *d, int64_t rows, int64_t columns, const char *message) {
  insist(d->rank == 2 ? d->dim[0].extent == rows && d->dim[1].extent == columns : element_count(d) == rows * columns, message);
}

int64_t __adcc_argument_bytes(const descriptor *d, const char *message) {
  insist(d->base && is_contiguous(d) && element_count(d) >= 0 && d->type >= REAL4 && d->type <= LAST_NUMBER, message);
  return element_count(d) * d->bytes;
}

void __adcc_argument_in_place(const descriptor *d, const char *message) { insist(!d->base || is_contiguous(d), message); }

/* A variable of the type ad_pullback holds one of C's, or null. */
void __adcc_argument_pull_back(ad_pullback **p, const char *message) { insist(*p, message), ad_pull_back(*p, 0); }
void __adcc_argument_release(ad_pullback **p) { ad_release(*p), *p = NULL; }

void __adcc_argument_require(int holds, const char *message) { insist(holds, message); }
