/* Shadows that lie at a fixed distance from unmarked memory, so that one lookup serves a whole array of any length.
 *
 * The address space is cut into zones, each with an image: untouched address space of its size, which reads as zeros.
 * A zone ends at a fence, a mapping that nothing uses, so no object ever lies in two zones.
 *
 * A page fault costs as much as clearing fifty pages, so the pages that a request used stay for the next. */
#include "budget.h"
#include "processor.h"
#include "stops.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

/* Zones are made of granules. A pointer that strays from its array by less than half a fence keeps its zone. */
enum { GRANULE = 64 << 20, FENCE = GRANULE / 2, GRANULES = (1ul << ADDRESS_BITS) / GRANULE, PLANES = LINKS + 1 };
static const size_t STACK_ROOM = 16ul << 30, HEAP_ROOM = 1ul << 30;
/* Kept pages may be of no more use, so they all go after so many requests. */
enum { REQUESTS_A_ROUND = 128, LONGEST_KEPT_GAP = 4 };

/* This cannot be caught, since the zones would be left half made. */
static const char NO_ROOM[] = "adcc: error: out of address space for the derivatives of unmarked memory\n"
                              "help: raise `ulimit -v`, or compile the request with --ad-paged\n";

struct run { char *start; size_t bytes; };

struct image {
  struct image *next;
  size_t plane, first, end; /* in granules */
  char *start;
  bool is_used;
  struct run *kept; /* no other pages are present between requests */
  size_t count;
};

struct mirror {
  struct mirror *next_idle;
  struct image *images;
  size_t requests;
  long faults; /* of the process when this request began, or -1 if the system does not count them */
  intptr_t distances[PLANES][GRANULES]; /* 0 until this request asks */
};

__attribute__((weak, visibility("hidden"))) struct {
  int lock;
  struct mirror *idle;
  unsigned char fenced[GRANULES / 8]; /* a bit for the start of each granule */
} __adcc_mirrors_1;
#define shared __adcc_mirrors_1

static char *reserve(uintptr_t wish, size_t bytes, int access) {
  char *start = mmap((void *)wish, bytes, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) ABORT("%s", NO_ROOM);
  return start;
}

/* A huge page would come with pages that no fault has counted. */
static char *reserve_zeros(size_t bytes) {
  char *start = reserve(0, bytes, PROT_READ | PROT_WRITE);
  madvise(start, bytes, MADV_NOHUGEPAGE), madvise(start, bytes, MADV_DONTDUMP);
  return start;
}

static bool is_in_the_way(uintptr_t fence) {
  size_t most = limit_of(RLIMIT_AS) / 8, stack = least(limit_of(RLIMIT_STACK), least(STACK_ROOM, most));
  return getauxval(AT_RANDOM) - fence < stack + FENCE || fence + FENCE - (uintptr_t)sbrk(0) < least(HEAP_ROOM, most);
}

static void note_fence(size_t granule) { shared.fenced[granule / 8] |= 1 << granule % 8; }

/* Says whether the granule now starts with a fence. */
static bool fence_off(size_t granule) {
  if (granule % GRANULES == 0 || shared.fenced[granule / 8] >> granule % 8 & 1) return true;
  uintptr_t wish = granule * GRANULE - FENCE / 2;
  if (is_in_the_way(wish)) return false;
  char *fence = reserve(wish, FENCE, PROT_NONE);
  if ((uintptr_t)fence != wish) return munmap(fence, FENCE), false;
  return note_fence(granule), true;
}

static struct image *new_image(struct mirror *m, int plane, size_t granule) {
  struct image *image = malloc(sizeof *image);
  if (!image) ABORT("%s", NO_ROOM);
  *image = (struct image){.next = m->images, .plane = plane, .first = granule, .end = granule + 1};
  lock(&shared.lock);
  while (!fence_off(image->first)) image->first--;
  while (!fence_off(image->end)) image->end++;
  size_t bytes = (image->end - image->first) * GRANULE;
  image->start = reserve_zeros(bytes);
  /* An image serves as a fence, or else the zones would come to hold each other's images. */
  uintptr_t low = (uintptr_t)image->start + FENCE / 2, high = low + bytes - FENCE;
  for (size_t within = low / GRANULE + 1; within * GRANULE <= high; within++) note_fence(within);
  unlock(&shared.lock);
  return m->images = image;
}

static long faults_so_far(void) {
  struct rusage usage;
  return getrusage(RUSAGE_SELF, &usage) || !usage.ru_minflt ? -1 : usage.ru_minflt + usage.ru_majflt;
}

static struct mirror *take_mirror(void) {
  lock(&shared.lock);
  struct mirror *m = shared.idle;
  if (m) shared.idle = m->next_idle;
  unlock(&shared.lock);
  if (!m) m = (struct mirror *)reserve_zeros(sizeof *m);
  m->faults = faults_so_far();
  return m;
}

void __adcc_mirror_release(struct context *);
static void abandon(void *mirror) { __adcc_mirror_release((struct context *)((char *)mirror - offsetof(struct context, mirror))); }

/* The threads of a request share its mirror. */
OUTLINE __attribute__((cold, preserve_most)) static intptr_t find_distance(struct context *c, int plane, size_t granule) {
  struct context *request = request_of(c);
  lock(&request->map_lock);
  if (!request->mirror && __adcc_stop_guard && c == request) __adcc_stop_guard(&request->mirror, abandon);
  if (!request->mirror) request->mirror = take_mirror();
  struct mirror *m = request->mirror;
  struct image *image = m->images;
  while (image && (image->plane != (size_t)plane || granule < image->first || granule >= image->end)) image = image->next;
  if (!image) image = new_image(m, plane, granule);
  image->is_used = true;
  intptr_t distance = (intptr_t)image->start - image->first * GRANULE;
  __atomic_store_n(&m->distances[plane][granule], distance, __ATOMIC_RELAXED);
  unlock(&request->map_lock);
  if (c != request) c->mirror = m;
  return distance;
}

/* Like `__adcc_locate`, for all the bytes of an object at once. Any address may be asked for. */
INLINE char *__adcc_mirror_at(struct context *c, int plane, const char *address, char *shadow, bool has_none) {
  if (!has_none) return shadow;
  size_t granule = (uintptr_t)address / GRANULE % GRANULES;
  intptr_t distance = c->mirror ? __atomic_load_n(&c->mirror->distances[plane][granule], __ATOMIC_RELAXED) : 0;
  if (__builtin_expect(!distance, 0)) distance = find_distance(c, plane, granule);
  return (char *)((uintptr_t)address + distance);
}

static void keep(struct image *image, char *page) {
  struct run *last = image->count ? &image->kept[image->count - 1] : NULL;
  if (last && page <= last->start + last->bytes + LONGEST_KEPT_GAP * SYSTEM_PAGE) return (void)(last->bytes = page + SYSTEM_PAGE - last->start);
  if (!(image->count & (image->count + 1))) image->kept = realloc(image->kept, 2 * (image->count + 1) * sizeof *last);
  if (!image->kept) ABORT("%s", NO_ROOM);
  image->kept[image->count++] = (struct run){page, SYSTEM_PAGE};
}

static void keep_present_pages(struct image *image, size_t granule) {
  enum { PART = 8 << 20 };
  uint64_t present[PART / PAGE / 8];
  char *start = image->start + (granule - image->first) * GRANULE;
  for (char *part = start; part < start + GRANULE && !mincore(part, PART, (unsigned char *)present); part += PART)
    for (size_t word = 0; word < PART / SYSTEM_PAGE / 8; word++)
      for (size_t page = 8 * word; present[word] && page < 8 * word + 8; page++)
        if (((unsigned char *)present)[page] & 1) keep(image, part + page * SYSTEM_PAGE);
}

static void drop_other_pages(struct image *image) {
  char *from = image->start;
  for (size_t i = 0; i <= image->count; i++) {
    char *to = i < image->count ? image->kept[i].start : image->start + (image->end - image->first) * GRANULE;
    if (madvise(from, to - from, MADV_DONTNEED)) ABORT("%s", NO_ROOM);
    if (i < image->count) from = to + image->kept[i].bytes;
  }
}

/* Without a page fault, a request cannot have written to any but the kept pages. */
static void clear(struct mirror *m, struct image *image, bool may_have_grown, bool may_keep) {
  if (may_have_grown) image->count = 0;
  for (size_t granule = image->first; granule < image->end; granule++) {
    if (!m->distances[image->plane][granule]) continue;
    m->distances[image->plane][granule] = 0;
    if (may_have_grown && may_keep) keep_present_pages(image, granule);
  }
  if (may_have_grown) drop_other_pages(image);
  for (size_t i = 0; i < image->count; i++) memset(image->kept[i].start, 0, image->kept[i].bytes);
  image->is_used = false;
}

OUTLINE void __adcc_mirror_release(struct context *c) {
  struct mirror *m = c->mirror;
  if (!m) return;
  if (__adcc_stop_unguard) __adcc_stop_unguard(&c->mirror);
  bool may_keep = m->faults >= 0 && ++m->requests % REQUESTS_A_ROUND;
  bool may_have_grown = !may_keep || faults_so_far() != m->faults;
  for (struct image *image = m->images; image; image = image->next)
    if (image->is_used || (image->count && !may_keep)) clear(m, image, may_have_grown, may_keep);
  lock(&shared.lock);
  m->next_idle = shared.idle, shared.idle = m;
  unlock(&shared.lock);
}
