#include "journal.h"

#include <string.h>

struct first_contents {
  struct first_contents *older;
  struct range range;
  char bytes[];
};

/* The first range that ends at or after an address. */
static size_t search(const struct ranges *ranges, const char *address) {
  size_t first = 0;
  for (size_t limit = ranges->count, middle; first < limit;)
    if (ranges->all[middle = (first + limit) / 2].end < address) first = middle + 1;
    else limit = middle;
  return first;
}

struct range __adcc_journal_find(const struct journal *j, struct range wanted) {
  size_t index = search(&j->written, wanted.start);
  struct range found = index < j->written.count ? j->written.all[index] : (struct range){0};
  return found.start <= wanted.start && wanted.end <= found.end ? found : (struct range){0};
}

static void keep_first_contents(struct context *c, struct journal *j, char *start, char *end) {
  if (start >= end) return;
  struct first_contents *entry = __adcc_shadow_new(c, sizeof *entry + (end - start));
  entry->older = j->newest, entry->range = (struct range){start, end};
  memcpy(entry->bytes, start, end - start);
  j->newest = entry, j->written.bytes += end - start, j->bytes += sizeof *entry + (end - start);
}

void __adcc_journal_add(struct context *c, struct journal *j, struct range range) {
  struct ranges *w = &j->written;
  size_t first = search(w, range.start), last = first;
  struct range joined = range;
  for (; last < w->count && w->all[last].start <= range.end; last++) {
    keep_first_contents(c, j, range.start, w->all[last].start);
    range.start = w->all[last].end;
    if (w->all[last].start < joined.start) joined.start = w->all[last].start;
    if (w->all[last].end > joined.end) joined.end = w->all[last].end;
  }
  keep_first_contents(c, j, range.start, range.end);
  if (w->count == j->capacity) {
    struct range *old = w->all;
    w->all = __adcc_shadow_new(c, (j->capacity = 2 * j->capacity + 8) * sizeof *old);
    if (old) memcpy(w->all, old, w->count * sizeof *old);
    __adcc_shadow_free((char *)old);
  }
  memmove(w->all + first + 1, w->all + last, (w->count - last) * sizeof joined);
  w->all[first] = joined;
  w->count += 1 - (last - first);
}

struct journal __adcc_journal_copy(struct context *c, const struct journal *j) {
  struct journal copy = *j;
  copy.written.all = __adcc_shadow_new(c, j->written.count * sizeof(struct range));
  if (j->written.count) memcpy(copy.written.all, j->written.all, j->written.count * sizeof(struct range));
  return copy;
}

void __adcc_journal_undo(const struct journal *j, const struct first_contents *until) {
  for (const struct first_contents *entry = j->newest; entry != until; entry = entry->older)
    memcpy(entry->range.start, entry->bytes, entry->range.end - entry->range.start);
}

size_t __adcc_checkpoint_size(const struct ranges *ranges) {
  return sizeof(struct checkpoint) + ranges->count * sizeof(struct range) + ranges->bytes;
}

static void transfer(const struct checkpoint *checkpoint, bool is_saving) {
  struct range *range = checkpoint->ranges.all, *end = range + checkpoint->ranges.count;
  for (char *bytes = (char *)end; range < end; bytes += range->end - range->start, range++)
    memcpy(is_saving ? bytes : range->start, is_saving ? range->start : bytes, range->end - range->start);
}

struct checkpoint *__adcc_checkpoint_save(struct context *c, const struct journal *j, struct checkpoint *spare) {
  const struct ranges *ranges = &j->written;
  size_t bytes = __adcc_checkpoint_size(ranges);
  if (!spare || spare->bytes != bytes) __adcc_shadow_free((char *)spare), spare = __adcc_shadow_new(c, bytes);
  *spare = (struct checkpoint){
      .bytes = bytes, .newest = j->newest, .ranges = {(struct range *)(spare + 1), ranges->count, ranges->bytes}};
  if (ranges->count) memcpy(spare->ranges.all, ranges->all, ranges->count * sizeof(struct range));
  transfer(spare, true);
  return spare;
}

void __adcc_checkpoint_restore(const struct checkpoint *checkpoint) { transfer(checkpoint, false); }
