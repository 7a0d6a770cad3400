/* Untyped operations on shadows. These bodies are plain code, so an outer request differentiates them again.
 *
 * A place is three arguments: the primal address, its shadow, and whether it has none, in which case the map holds
 * it. The last is usually a constant, which leaves the direct loop alone after inlining. */
#include "processor.h"
#include "runtime.h"

#include <string.h>

#define PLACE(name) const char *name, char *name##_shadow, bool name##_none
#define AT(plane, name, offset) __adcc_locate(c, plane, name + (offset), name##_shadow + (offset), name##_none)

/* The positions first, first + stride, ... below end. */
#define LANE size_t first, size_t stride, size_t end

INLINE char *__adcc_locate(struct context *c, int plane, PLACE(at)) {
  return __builtin_expect(at_none, 0) ? __adcc_map_at(c, plane, at) : at_shadow;
}

static inline size_t rest_of_page(const char *address) { return PAGE - (uintptr_t)address % PAGE; }
static inline size_t start_of_page(const char *end) { return ((uintptr_t)end - 1) % PAGE + 1; }

OUTLINE static void clear_in_map(struct context *c, const char *to, size_t bytes) {
  for (size_t done = 0, n; done < bytes; done += n) {
    n = least(bytes - done, rest_of_page(to + done));
    if (__adcc_map_may_hold(c, to + done)) memset(__adcc_map_at(c, VALUES, to + done), 0, n);
  }
}

INLINE void __adcc_clear(struct context *c, PLACE(to), size_t bytes) {
  if (to_none) clear_in_map(c, to, bytes);
  else memset(to_shadow, 0, bytes);
}

OUTLINE static void move_by_pages(struct context *c, PLACE(to), PLACE(from), size_t bytes) {
  for (size_t left = bytes, n; left; left -= n) {
    size_t done = bytes - left;
    if (to < from) n = least(left, least(rest_of_page(to + done), rest_of_page(from + done)));
    else n = least(left, least(start_of_page(to + left), start_of_page(from + left))), done = left - n;
    memmove(AT(VALUES, to, done), AT(VALUES, from, done), n);
  }
}

INLINE void __adcc_move(struct context *c, PLACE(to), PLACE(from), size_t bytes) {
  if (to_none || from_none) move_by_pages(c, to, to_shadow, to_none, from, from_shadow, from_none, bytes);
  else memmove(to_shadow, from_shadow, bytes);
}

static inline size_t count_of(LANE, size_t width) { return end < first + width ? 0 : (end - first - width) / stride + 1; }

/* Links: the shadows of stored pointers, in reverse mode. In vector mode `c` is a lane's context, and only the
 * request's first has a replay. */

void __adcc_move_links(struct context *request, struct context *c, PLACE(to), PLACE(from), LANE) {
  size_t count = count_of(first, stride, end, sizeof(char *));
  for (size_t i = 0; i < count; i++) {
    size_t at = first + stride * (to < from ? i : count - 1 - i);
    char **link = (char **)AT(VALUES, to, at);
    __adcc_replay_touch(request, link, sizeof *link);
    *link = from_none ? NULL : *(char **)(from_shadow + at);
  }
}

INLINE bool __adcc_links_differ(const char *one, const char *other, LANE) {
  bool differ = false;
  for (size_t i = 0, at = first; i < count_of(first, stride, end, sizeof(char *)); i++, at += stride)
    differ |= *(char *const *)(one + at) != *(char *const *)(other + at);
  return differ;
}

/* Where a link could share its bytes with an adjoint, or must not change the user's, it is kept apart in the plane LINKS.
 * Until one is, that in the user's shadow holds. */
INLINE char *__adcc_link_apart(char *link, char *marked_shadow) {
  return !marked_shadow || *(char **)(link - (uintptr_t)link % 8) ? link : marked_shadow;
}

/* A pointer in marked memory that the request has changed. */
struct relinked {
  struct relinked *next;
  char *const *at, *first;
};

static bool may_be_address(const char *word) { return (uintptr_t)word - PAGE < (uintptr_t)1 << ADDRESS_BITS; }

/* A link that is equal to its pointer says that there is no shadow, where null would let the user's link show. */
static void relink(struct context *request, struct context *c, char *const *at, char **kept, char *pointer, char *link) {
  if (pointer == *at || !(may_be_address(pointer) || may_be_address(*at))) return;
  if (!*kept && !__adcc_replay_is_rerunning(request)) {
    struct relinked *entry = __adcc_shadow_new(request, sizeof *entry);
    c = request_of(c), lock(&c->map_lock);
    *entry = (struct relinked){c->relinked, at, *at}, c->relinked = entry;
    unlock(&c->map_lock);
  }
  *kept = link ?: pointer;
}

/* Comes before the copy itself. */
OUTLINE void __adcc_move_links_apart(struct context *request, struct context *c, PLACE(to), PLACE(from), char *marked_shadow,
                                     size_t bytes, bool is_users) {
  size_t width = ((uintptr_t)to | (uintptr_t)from) % 8 ? 1 : 8, count = bytes / width;
  for (size_t i = 0; i < count; i++) {
    size_t at = width * (to < from ? i : count - 1 - i);
    char *link = __adcc_link_apart(AT(LINKS, from, at), marked_shadow ? marked_shadow + at : NULL), *copy = AT(LINKS, to, at);
    __adcc_replay_touch(request, copy, width);
    if (width == 1) *copy = *link;
    else if (is_users) relink(request, c, (char *const *)(to + at), (char **)copy, *(char *const *)(from + at), *(char **)link);
    else *(char **)copy = *(char **)link;
  }
}

/* The seeds of memory that the request uses, which lies behind a pointer in marked memory. */
INLINE void __adcc_note_seeds(struct context *c, const char *shadow, size_t bytes) {
  bool has_seeds = false;
  for (size_t at = 0; at + sizeof(float) <= bytes; at += sizeof(float)) has_seeds |= memcmp(shadow + at, &(float){0}, sizeof(float)) != 0;
  if (__builtin_expect(has_seeds, 0)) __atomic_store_n(&request_of(c)->has_seeds, 1, __ATOMIC_RELAXED);
}

INLINE void __adcc_note_seeds_taken(struct context *c, bool are_all) { c->has_taken_seeds = are_all; }

/* A seed lies in the shadow of the memory that a pointer led to on entry, and its user means where it leads on exit. */
OUTLINE void __adcc_expect_seeds_in_place(struct context *c, bool has_plain_result, const char *message) {
  for (struct relinked *entry = c->relinked; entry; entry = entry->next)
    if (*entry->at != entry->first && !c->has_taken_seeds && (c->has_seeds || !has_plain_result)) __adcc_stop(message);
}

/* Where a copy's layout is not known, its reals are taken to be aligned. So each adjoint that is not gets a mark, by
 * the address of its shadow, and such a copy stops if it meets one. */
static int *misaligned_flag(struct context *c) { return &request_of(c)->has_misaligned; }

static bool is_set(const char *adjoint, size_t width) { return memcmp(adjoint, (char[16]){0}, width); }

OUTLINE void __adcc_mark_misaligned(struct context *c, const char *adjoint, size_t width) {
  if (!is_set(adjoint, width)) return;
  __atomic_store_n(misaligned_flag(c), 1, __ATOMIC_RELAXED);
  *__adcc_map_at(c, MISALIGNED, adjoint) = width;
}

INLINE void __adcc_mark_if_misaligned(struct context *c, const char *adjoint, size_t width) {
  if (__builtin_expect((uintptr_t)adjoint % (width == 10 ? 16 : width), 0)) __adcc_mark_misaligned(c, adjoint, width);
}

static bool is_marked(struct context *c, const char *adjoint) {
  size_t width = *__adcc_map_at(c, MISALIGNED, adjoint);
  return width && is_set(adjoint, width);
}

OUTLINE void __adcc_expect_aligned(struct context *request, struct context *c, PLACE(to), size_t bytes, const char *message) {
  if (!(__atomic_load_n(misaligned_flag(request), __ATOMIC_RELAXED) | __atomic_load_n(misaligned_flag(c), __ATOMIC_RELAXED)))
    return;
  for (size_t at = 0; at < bytes; at++)
    if (is_marked(request, AT(VALUES, to, at)) || is_marked(c, AT(VALUES, to, at))) __adcc_stop(message);
}

/* The reverse of a copy: each adjoint in a lane of `to` is taken away, and added to `from` if `adds`. Overlap
 * needs the opposite order to the copy's. */
#define PULL(name, real, width, ADD)                                                         \
  typedef real __attribute__((aligned(1))) loose_##name;                                     \
  void __adcc_pull_##name(struct context *c, PLACE(to), PLACE(from), LANE, bool overlapping, bool adds) { \
    size_t count = count_of(first, stride, end, width);                                      \
    for (size_t i = 0; i < count; i++) {                                                     \
      size_t at = first + stride * (overlapping && to < from ? count - 1 - i : i);           \
      loose_##name *source = (loose_##name *)AT(VALUES, to, at);                             \
      real adjoint = *source;                                                                \
      *source = 0;                                                                           \
      if (adds) ADD((loose_##name *)AT(VALUES, from, at), adjoint);     \
    }                                                                                        \
    if (adds && ((uintptr_t)(from + first) | stride) % sizeof(real))                         \
      for (size_t i = 0; i < count; i++) __adcc_mark_if_misaligned(c, AT(VALUES, from, first + stride * i), width); \
  }
#define ADD(to, term) (*(to) += (term))
/* Other threads may be adding to `from` as well. */
#define PULLS(name, real, width, type)                                               \
  __attribute__((nothrow)) void __adcc_atomic_add_##type(void *, real, int alignment); \
  INLINE static void add_##name(void *to, real term) { __adcc_atomic_add_##type(to, term, sizeof term); } \
  PULL(name, real, width, ADD)                                                       \
  PULL(name##_shared, real, width, add_##name)
PULLS(float, float, 4, float)
PULLS(double, double, 8, double)
#define EXPANDED_PULLS(...) PULLS(__VA_ARGS__)
EXPANDED_PULLS(extended, long double, LONG_DOUBLE_BYTES, LONG_DOUBLE_IN_LLVM)

/* No adjoint that counts is subnormal, as an address or a small integer would be. */
static bool is_no_adjoint(const char *word, size_t width) {
  uint64_t bits;
  memcpy(&bits, word, sizeof bits);
  return width == sizeof(double) ? !(bits >> 52) : width && bits >> 32 && !(bits >> ADDRESS_BITS);
}

/* The same where it is not known which bytes are reals. Those that are have `width` bytes and are aligned. If that is 0,
 * an adjoint can only move to where there is none yet. */
OUTLINE void __adcc_pull_bytes(struct context *c, PLACE(to), PLACE(from), size_t first, size_t end, size_t width, bool adds,
                               const char *message) {
  bool has_words = !(((uintptr_t)(to + first) | (uintptr_t)(from + first)) % 8);
  bool has_reals = width && !(((uintptr_t)(to + first) | (uintptr_t)(from + first) | (end - first)) % width);
  size_t unit = has_reals ? width : 1, count = end > first ? (end - first) / unit : 0;
  for (size_t i = 0; i < count; i++) {
    size_t at = first + unit * (to < from ? count - 1 - i : i), word = at - (at - first) % 8;
    if (has_words && word + 8 <= end && is_no_adjoint(AT(VALUES, to, word), width)) continue;
    char *source = AT(VALUES, to, at), *target = AT(VALUES, from, at);
    union { char byte; float single; double twice; } adjoint = {.twice = 0};
    memcpy(&adjoint, source, unit), memset(source, 0, unit);
    if (!adds || !is_set(&adjoint.byte, unit)) continue;
    if (c->parent || (unit == 1 && *target)) __adcc_stop(message);
    if (unit == 1) *target = adjoint.byte;
    else if (unit == sizeof(float)) *(float *)target += adjoint.single;
    else *(double *)target += adjoint.twice;
  }
}

static inline bool holds_part(const char *word, size_t width) { return width == 4 ? is_set(word, 4) : is_set(word, 8); }

/* The reverse of loading some bytes of a real: the adjoint is added once all its bytes have arrived. */
OUTLINE void __adcc_add_part(struct context *c, char *shadow, uint32_t part, size_t bytes, size_t width,
                             const char *message, const char *if_partial) {
  size_t offset = (uintptr_t)shadow % width;
  char *word = shadow - offset, *gathered = __adcc_map_at(c, PARTS, word);
  unsigned char *arrived = (unsigned char *)__adcc_map_at(c, PART_MASKS, word), mask = ((1 << bytes) - 1) << offset;
  bool was_pending = holds_part(gathered, width);
  if (offset + bytes > width || (*arrived & mask && was_pending)) {
    if (part) __adcc_stop(message);
    return;
  }
  memcpy(gathered + offset, &part, bytes);
  if ((*arrived |= mask) == (1 << width) - 1) {
    if (width == 4) *(float *)word += *(float *)gathered;
    else *(double *)word += *(double *)gathered;
    memset(gathered, 0, width);
    *arrived = 0;
  }
  if (!c->partial_words) c->if_partial = if_partial;
  c->partial_words += holds_part(gathered, width) - was_pending;
}

/* An array rule needs contiguous shadows, so those in the map are gathered into blocks for it, and scattered back.
 * Spans that overlap share a block. */
struct span {
  const char *start;
  size_t bytes;
  char *shadow;
  size_t lead, block_bytes; /* in the first span of a block */
};
_Static_assert(sizeof(struct span) == 5 * 8, "the engine reserves 5 words");

static inline bool lies_in(const struct span *span, uintptr_t low, uintptr_t high) {
  return span->bytes && (uintptr_t)span->start < high && low < (uintptr_t)span->start + span->bytes;
}

OUTLINE void __adcc_gather(struct context *c, struct span *spans, size_t count) {
  for (struct span *first = spans, *end = spans + count; first < end; first++) {
    if (!first->bytes || first->shadow) continue;
    uintptr_t low = (uintptr_t)first->start, high = low + first->bytes;
    for (size_t known = 0; known < high - low;) {
      known = high - low;
      for (struct span *other = first + 1; other < end; other++) {
        if (!lies_in(other, low, high)) continue;
        low = least(low, (uintptr_t)other->start);
        if ((uintptr_t)other->start + other->bytes > high) high = (uintptr_t)other->start + other->bytes;
      }
    }
    first->lead = (uintptr_t)first->start - low, first->block_bytes = high - low;
    char *block = __adcc_shadow_new(c, (c->parent ? 2 : 1) * (high - low));
    const char *start = first->start - first->lead;
    move_by_pages(c, start, block, false, start, NULL, true, high - low);
    if (c->parent) memcpy(block + (high - low), block, high - low);
    for (struct span *other = first; other < end; other++)
      if (lies_in(other, low, high)) other->shadow = block + ((uintptr_t)other->start - low);
  }
}

/* Other threads may be working between the elements of a strided array, so a thread keeps a second copy of its block. */
static void scatter_changes(struct context *c, const char *start, const char *block, size_t bytes) {
  for (size_t at = 0; at < bytes; at += sizeof(float))
    if (memcmp(block + at, block + bytes + at, sizeof(float))) memcpy(__adcc_map_at(c, VALUES, start + at), block + at, sizeof(float));
}

OUTLINE void __adcc_scatter(struct context *c, struct span *spans, size_t count) {
  for (struct span *first = spans; first < spans + count; first++) {
    if (!first->block_bytes) continue;
    const char *start = first->start - first->lead;
    if (c->parent) scatter_changes(c, start, first->shadow - first->lead, first->block_bytes);
    else move_by_pages(c, start, NULL, true, start, first->shadow - first->lead, false, first->block_bytes);
    __adcc_shadow_free(first->shadow - first->lead);
  }
}

INLINE char *__adcc_copy_unless_empty(struct context *c, const char *from, size_t bytes) {
  return bytes ? memcpy(__adcc_shadow_new(c, bytes), from, bytes) : NULL;
}
