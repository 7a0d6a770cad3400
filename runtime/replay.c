/* The schedule of a loop that is reversed from checkpoints.
 *
 * The loop first runs for real, and reports each range of memory that it, or the code after it, is about to write.
 * Those ranges are its state. Its length is not known yet, so it keeps evenly spaced checkpoints, and drops every
 * other one when they are too many. The reverse sweep then works through the gaps with binomial checkpoints, a group
 * of steps at a time: it reruns up to the group, records it and reverses it.
 *
 * A request may hold several replays, each of which notes the writes up to the start of the next. */
#include "answers.h"
#include "journal.h"
#include "peers.h"

struct replay {
  struct range recent;  /* known to be in the journal already, or to need no place there */
  bool is_rerunning;
  struct replay *earlier, *later;
  const char *complaint;
  struct journal journal;
  struct answers answers;
  bool has_ended;       /* its first run */
  size_t tape_mark;
  size_t held_before, held_after; /* of the budget, by other replays */
  size_t asked;         /* for this many checkpoints by an annotation, or 0 */
  keep_step *keep_step; /* with other processes, if any; the schedule may then depend on `steps` and `slots` alone */
  struct peers peers;
  bool keeps_tape;      /* of a first run that records, so long as replaying would not be faster */

  struct journal at_end; /* of the loop, which writes no other ranges */
  struct checkpoint *top, *spare, *final;
  size_t count, slots, interval; /* of checkpoints, apart from the one at step 0 */
  size_t steps;         /* that are not yet reversed */
  size_t at, stop_at;   /* the step that memory holds, and the one to run up to */
  size_t group, recorded;
  enum action { DONE, RUN, RECORD, REVERSE } action;
};

/* A group's tape should outweigh the copying of checkpoints, and stay in the cache. */
enum { SMALLEST_GROUP_BYTES = 256 << 10, STATES_PER_GROUP = 4 };
/* With no budget, a replay is faster than a tape that has left the cache, if its own work stays there. */
enum { LARGEST_KEPT_TAPE = 4 << 20, LARGEST_QUICK_STATE = 256 << 10, SLOTS_WITHOUT_BUDGET = 256 };

static void tell_peers(struct replay *r, enum moment moment) {
  if (r->keep_step) r->keep_step(&r->peers, moment, r->complaint);
}

static size_t state_size(const struct replay *r) { return __adcc_checkpoint_size(&r->journal.written); }

/* With the final state, and as many checkpoints as there are now or may be. */
static size_t bytes_held(const struct replay *r, size_t checkpoints) {
  return r->held_before + r->held_after + (r->asked ? 0 : r->journal.bytes + r->answers.room + (checkpoints + 1) * state_size(r));
}

/* Leaves a quarter of what is free to the tape. */
static size_t slots_that_fit(const struct context *c, const struct replay *r) {
  if (r->asked) return r->asked - 1;
  if (!c->budget) return SLOTS_WITHOUT_BUDGET;
  size_t taken = bytes_held(r, 0) + r->tape_mark;
  return taken < c->budget ? (c->budget - taken) / 4 * 3 / state_size(r) : 0;
}

static void share_budget(struct context *c, struct replay *r, size_t checkpoints) {
  size_t held = bytes_held(r, checkpoints);
  if (c->budget && held + __adcc_tape_used(c) > c->budget) __adcc_stop(r->complaint);
  if (c->budget) __adcc_limit_tape(c, c->budget - held);
}

static void push_checkpoint(struct context *c, struct replay *r, size_t step) {
  struct checkpoint *made = __adcc_checkpoint_save(c, r->is_rerunning ? &r->at_end : &r->journal, r->spare);
  made->below = r->top, made->step = step;
  r->spare = NULL, r->top = made, r->count += step > 0;
}

static void drop_checkpoint(struct replay *r, struct checkpoint **link) {
  __adcc_shadow_free((char *)r->spare);
  r->spare = *link, *link = r->spare->below, r->count--;
}

/* Half the slots wait for the reverse sweep. More checkpoints than steps between them would gain nothing. */
static void thin_out(struct context *c, struct replay *r) {
  while (r->count > least(slots_that_fit(c, r) / 2, r->interval)) {
    r->interval *= 2;
    for (struct checkpoint **link = &r->top; *link;)
      if ((*link)->step % r->interval) drop_checkpoint(r, link);
      else link = &(*link)->below;
  }
  share_budget(c, r, r->count);
}

/* Gives half the room of the checkpoints to a tape that needs it. */
OUTLINE bool __adcc_replay_yield(struct context *c) {
  struct replay *r = c->replay;
  size_t taken = r->is_rerunning ? r->slots : r->count;
  if (!taken || r->keep_step || r->asked) return false;
  for (r->slots = taken / 2; r->count > r->slots;) drop_checkpoint(r, &r->top);
  share_budget(c, r, r->slots);
  return true;
}

static void ignore_writes(struct replay *r) { r->recent = (struct range){NULL, (char *)UINTPTR_MAX}; }

OUTLINE static void note_write(struct context *c, struct replay *r, struct range range) {
  struct range callees = {__builtin_frame_address(0), (char *)c->frame};
  if (callees.start <= range.start && range.start < callees.end) return (void)(r->recent = callees);
  if ((r->recent = __adcc_journal_find(&r->journal, range)).end) return;
  if (r->keeps_tape && r->journal.written.bytes + (range.end - range.start) > LARGEST_QUICK_STATE) return ignore_writes(r);
  __adcc_journal_add(c, &r->journal, range);
  thin_out(c, r);
}

INLINE void __adcc_replay_touch(struct context *c, void *address, size_t bytes) {
  struct replay *r = c->replay;
  char *start = address;
  if (r && bytes && !(r->recent.start <= start && start + bytes <= r->recent.end))
    note_write(c, r, (struct range){start, start + bytes});
}

INLINE bool __adcc_replay_has_begun(struct context *c) { return c->replay; }
INLINE bool __adcc_replay_is_rerunning(struct context *c) { return c->replay && c->replay->is_rerunning; }

INLINE struct answers *__adcc_replay_answers(struct context *c) {
  return c->replay && (c->replay->is_rerunning || !c->replay->has_ended) ? &c->replay->answers : NULL;
}

OUTLINE void __adcc_replay_grow_answers(struct context *c, size_t at_least) {
  struct answers *log = &c->replay->answers;
  char *old = log->all;
  log->all = __adcc_shadow_new(c, log->room = at_least + at_least / 4 + 64);
  if (old) __builtin_memcpy(log->all, old, log->next);
  __adcc_shadow_free(old);
  thin_out(c, c->replay);
}

/* The root calls this first. Its stack ends above the return address and the saved frame pointer. */
OUTLINE void __adcc_replay_from_here(struct context *c) { c->frame = (char *)__builtin_frame_address(0) + 2 * sizeof(void *); }

OUTLINE void __adcc_replay_open(struct context *c, size_t asked, keep_step *keep_step, bool records, const char *complaint) {
  struct replay *r = __adcc_shadow_new(c, sizeof *r), *earlier = c->replay;
  *r = (struct replay){.earlier = earlier, .complaint = complaint, .asked = asked,
                       .keep_step = keep_step, .keeps_tape = records, .interval = 1, .group = 1};
  if (earlier) earlier->later = r, r->held_before = bytes_held(earlier, earlier->count);
  c->replay = r;
  tell_peers(r, OPENING);
}

/* Before each step of the first run. What the functions that it calls have recorded is dropped. */
OUTLINE void __adcc_replay_step(struct context *c) {
  struct replay *r = c->replay;
  tell_peers(r, STEPPING);
  if (!r->steps) r->tape_mark = __adcc_tape_used(c);
  if (r->recent.end != (char *)UINTPTR_MAX && __adcc_tape_used(c) - r->tape_mark > LARGEST_KEPT_TAPE) r->keeps_tape = false;
  if (!r->keeps_tape) __adcc_rewind_tape(c, r->tape_mark);
  if (!r->steps || (!(r->steps & (r->interval - 1)) && !r->keep_step && !r->keeps_tape && slots_that_fit(c, r) > 1))
    push_checkpoint(c, r, r->steps), thin_out(c, r);
  r->steps++;
}

OUTLINE void __adcc_replay_close(struct context *c) {
  struct replay *r = c->replay;
  r->has_ended = true;
  if (r->keeps_tape) return ignore_writes(r);
  __adcc_rewind_tape(c, r->tape_mark);
  tell_peers(r, CLOSING);
  r->at_end = __adcc_journal_copy(c, &r->journal);
}

OUTLINE void __adcc_replay_begin(struct context *c) {
  struct replay *r = c->replay;
  r->is_rerunning = true, ignore_writes(r), r->action = REVERSE;
  if (r->keeps_tape) return (void)(r->recorded = r->steps);
  thin_out(c, r);
  r->peers.steps = r->steps, r->peers.slots = least(slots_that_fit(c, r), r->steps);
  tell_peers(r, REVERSING);
  r->slots = r->peers.slots;
  share_budget(c, r, r->slots);
  r->final = __adcc_checkpoint_save(c, &r->journal, NULL);
  __adcc_journal_undo(&r->journal, r->at_end.newest);
}

/* How far to run before the next checkpoint, so that no step is repeated more often than it must be. With s slots and
 * t repeats, (s + t choose s) steps can be reversed; the steps after the checkpoint have one slot less. */
static size_t stride(size_t steps, size_t spare_slots) {
  double all = 1, after = 1, before = 0;
  for (size_t repeats = 1; all < steps; repeats++)
    before = all, all *= (double)(spare_slots + 1 + repeats) / repeats, after *= (double)(spare_slots + repeats) / repeats;
  size_t fewest = after < steps ? steps - (size_t)after : 1, even = steps / (spare_slots + 1);
  return fewest < even && even <= before ? even : fewest;
}

static void restore_top(struct replay *r) {
  __adcc_journal_undo(&r->at_end, r->top->newest);
  __adcc_checkpoint_restore(r->top);
}

/* An earlier replay goes on from the state in which this one began. The first puts the final state back. */
static enum action finish(struct context *c, struct replay *r) {
  c->replay = r->earlier;
  if (r->keeps_tape) return DONE;
  restore_top(r);
  for (struct replay *each = r; !r->earlier && each; each = each->later) __adcc_checkpoint_restore(each->final);
  __adcc_shadow_free((char *)r->spare);
  if (r->earlier) r->earlier->held_after = bytes_held(r, 0) - r->held_before;
  return DONE;
}

static enum action advance(struct context *c, struct replay *r) {
  if (r->at < r->stop_at) return r->at++, RUN;
  size_t groups = (r->steps - r->at + r->group - 1) / r->group;
  if (groups == 1) return r->at++, r->recorded = 1, RECORD;
  if (r->at > r->top->step && r->count < r->slots) push_checkpoint(c, r, r->at);
  size_t ahead = r->count < r->slots ? groups - stride(groups, r->slots - r->count) : 1;
  r->stop_at = r->steps - ahead * r->group;
  return r->at++, RUN;
}

static enum action restart(struct context *c, struct replay *r) {
  if (!r->steps) return finish(c, r);
  if (r->top->step == r->steps) drop_checkpoint(r, &r->top);
  restore_top(r);
  r->stop_at = r->at = r->top->step;
  return advance(c, r);
}

static enum action go_on_recording(struct context *c, struct replay *r) {
  size_t used = __adcc_tape_used(c) - r->tape_mark, room = c->budget ? c->tape_limit - r->tape_mark : SIZE_MAX;
  if (r->at < r->steps && used <= room / 2) return r->at++, r->recorded++, RECORD;
  size_t wanted = least(room / 4, SMALLEST_GROUP_BYTES + STATES_PER_GROUP * r->at_end.written.bytes);
  size_t fitting = wanted / (used / r->recorded + 1);
  if (!r->keep_step) r->group = fitting ? fitting : 1;
  if (r->at == r->steps) return r->steps--, r->recorded--, REVERSE;
  /* These steps need more tape than the last did. */
  __adcc_rewind_tape(c, r->tape_mark);
  r->recorded = 0;
  return restart(c, r);
}

OUTLINE int __adcc_replay_next(struct context *c) {
  struct replay *r = c->replay;
  if (r->action == RECORD) return r->action = go_on_recording(c, r);
  if (r->action == RUN) return __adcc_rewind_tape(c, r->tape_mark), r->action = advance(c, r);
  return r->action = r->recorded ? (r->steps--, r->recorded--, REVERSE) : restart(c, r);
}
