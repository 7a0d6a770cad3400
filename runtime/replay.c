/* Binomial checkpointing of one loop.
 *
 * The loop first runs for real, and reports each range of memory that it, or the code after it, is about to write.
 * Those ranges are its state, and their first contents are logged. The reverse sweep then replays iterations from
 * checkpoints of that state, records and reverses them last to first, and puts the final state back. */
#include "runtime.h"

#include <string.h>

struct range { char *start, *end; };
struct first_contents {
  struct first_contents *next;
  struct range range;
  char bytes[];
};
struct checkpoint {
  struct checkpoint *below;
  size_t step;
  char bytes[];
};

/* Generated code keeps this on the stack and starts it as zeros. */
struct replay {
  struct range *ranges; /* sorted and apart */
  size_t count, capacity, state_bytes, log_bytes;
  struct first_contents *log;
  size_t steps;         /* that are not yet reversed */
  size_t at, stop_at;   /* the step that memory holds, and the one to run up to */
  size_t spare_slots;
  struct checkpoint *top, *unused, *final;
  bool is_spent;        /* memory holds no step, since one was just reversed */
};
_Static_assert(sizeof(struct replay) <= 16 * 8, "the engine reserves 16 words");

enum action { DONE, RUN, REVERSE };

static void log_first_contents(struct context *c, struct replay *r, char *start, char *end, const char *message) {
  if (start >= end) return;
  size_t bytes = end - start;
  r->state_bytes += bytes, r->log_bytes += sizeof *r->log + bytes;
  if (r->log_bytes + 2 * r->state_bytes > c->budget) __adcc_stop(message);
  struct first_contents *entry = __adcc_shadow_new(c, sizeof *entry + bytes);
  entry->next = r->log, entry->range = (struct range){start, end};
  memcpy(entry->bytes, start, bytes);
  r->log = entry;
}

OUTLINE void __adcc_replay_touch(struct context *c, struct replay *r, char *start, size_t bytes, const char *message) {
  char *end = start + bytes, *covered = start;
  size_t first = 0;
  for (size_t limit = r->count, middle; first < limit;)
    if (r->ranges[middle = (first + limit) / 2].end < start) first = middle + 1;
    else limit = middle;
  if (!bytes || (first < r->count && r->ranges[first].start <= start && end <= r->ranges[first].end)) return;

  struct range joined = {start, end};
  size_t last = first;
  for (; last < r->count && r->ranges[last].start <= end; last++) {
    log_first_contents(c, r, covered, r->ranges[last].start, message);
    covered = r->ranges[last].end;
    if (r->ranges[last].start < joined.start) joined.start = r->ranges[last].start;
    if (covered > joined.end) joined.end = covered;
  }
  log_first_contents(c, r, covered, end, message);
  if (r->count == r->capacity) {
    struct range *old = r->ranges;
    r->ranges = __adcc_shadow_new(c, (r->capacity = 2 * r->capacity + 8) * sizeof *old);
    if (old) memcpy(r->ranges, old, r->count * sizeof *old);
    __adcc_shadow_free((char *)old);
  }
  memmove(r->ranges + first + 1, r->ranges + last, (r->count - last) * sizeof joined);
  r->ranges[first] = joined;
  r->count += 1 - (last - first);
}

INLINE void __adcc_replay_count(struct replay *r) { r->steps++; }

static void transfer(struct replay *r, struct checkpoint *checkpoint, bool is_saving) {
  char *bytes = checkpoint->bytes;
  for (struct range *range = r->ranges; range < r->ranges + r->count; bytes += range->end - range->start, range++)
    memcpy(is_saving ? bytes : range->start, is_saving ? range->start : bytes, range->end - range->start);
}

static struct checkpoint *save(struct context *c, struct replay *r, struct checkpoint *below) {
  struct checkpoint *checkpoint = r->unused ? r->unused : __adcc_shadow_new(c, sizeof *checkpoint + r->state_bytes);
  r->unused = checkpoint->below;
  checkpoint->below = below, checkpoint->step = r->at;
  transfer(r, checkpoint, true);
  return checkpoint;
}

/* Leaves a quarter of the budget to the tape. */
OUTLINE void __adcc_replay_begin(struct context *c, struct replay *r, const char *message) {
  size_t each = sizeof *r->top + r->state_bytes + 64, share = c->budget / 4 * 3;
  if (r->log_bytes + 2 * each > c->budget) __adcc_stop(message);
  size_t slots = share > r->log_bytes + 2 * each ? (share - r->log_bytes) / each - 2 : 0;
  r->spare_slots = slots < r->steps ? slots : r->steps;
  __adcc_limit_tape(c, c->budget - r->log_bytes - (r->spare_slots + 2) * each);
  r->final = save(c, r, NULL);
  for (struct first_contents *entry = r->log; entry; entry = entry->next)
    memcpy(entry->range.start, entry->bytes, entry->range.end - entry->range.start);
  r->top = save(c, r, NULL);
}

/* How far to run before the next checkpoint, so that no step is repeated more often than it must be. With s slots and
 * t repeats, (s + t choose s) steps can be reversed; the steps after the checkpoint have one slot less. */
static size_t stride(size_t steps, size_t spare_slots) {
  double all = 1, after = 1, before = 0;
  for (size_t repeats = 1; all < steps; repeats++)
    before = all, all *= (double)(spare_slots + 1 + repeats) / repeats, after *= (double)(spare_slots + repeats) / repeats;
  size_t least = after < steps ? steps - (size_t)after : 1, even = steps / (spare_slots + 1);
  return least < even && even <= before ? even : least;
}

OUTLINE int __adcc_replay_next(struct context *c, struct replay *r) {
  if (!r->steps) return transfer(r, r->final, false), DONE;
  if (r->is_spent) {
    if (r->top->step == r->steps) {
      struct checkpoint *spent = r->top;
      r->top = spent->below, spent->below = r->unused, r->unused = spent, r->spare_slots++;
    }
    transfer(r, r->top, false);
    r->stop_at = r->at = r->top->step, r->is_spent = false;
  }
  if (r->at + 1 == r->steps) return r->steps--, r->is_spent = true, REVERSE;
  if (r->at == r->stop_at) {
    if (r->at > r->top->step) r->top = save(c, r, r->top), r->spare_slots--;
    r->stop_at = r->spare_slots ? r->at + stride(r->steps - r->at, r->spare_slots) : r->steps - 1;
  }
  return r->at++, RUN;
}
