/* The schedule of a loop that is reversed from checkpoints.
 *
 * The loop first runs for real, and reports each range of memory that it, or the code after it, is about to write.
 * Those ranges are its state. Its length is not known yet, so it keeps evenly spaced checkpoints, and drops every
 * other one when they are too many. The reverse sweep then works through the gaps with binomial checkpoints, a group
 * of steps at a time: it reruns up to the group, records it and reverses it.
 *
 * Without a budget, the first run records too, and a replay only opens once memory runs short. The steps before that
 * keep their tape.
 *
 * A request may hold several replays, each of which notes the writes up to the start of the next. */
#include "answers.h"
#include "budget.h"
#include "journal.h"
#include "peers.h"

/* One run of a loop. It lies in the frame of the loop's function. */
struct steps {
  struct replay *replay; /* of all but the first steps, if any */
  size_t taped;          /* those first steps */
  size_t next_look;      /* the size of the tape at which to see whether memory runs short */
};
_Static_assert(sizeof(struct steps) == 3 * 8, "the engine reserves 3 words");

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
  struct steps *on_trial; /* while the first run keeps its tape, until it is known whether a replay is faster */
  size_t allowance;       /* what its checkpoints should keep to, if it opened as memory ran short */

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
/* Fewer slots would take too long, so an allowance is rather stretched to the rest of the memory. */
enum { FEW_SLOTS = 8, STRETCH = 4, FIRST_LOOK = 8 << 20 };

static void tell_peers(struct context *c, struct replay *r, enum moment moment) {
  if (r->keep_step) r->keep_step(c, &r->peers, moment, r->complaint);
}

static size_t state_size(const struct replay *r) { return __adcc_checkpoint_size(&r->journal.written); }

/* With the final state, and as many checkpoints as there are now or may be. */
static size_t bytes_held(const struct replay *r, size_t checkpoints) {
  return r->held_before + r->held_after + (r->asked ? 0 : r->journal.bytes + r->answers.room + (checkpoints + 1) * state_size(r));
}

/* Leaves a quarter of what is free to the tape. */
static size_t slots_that_fit(const struct context *c, const struct replay *r) {
  if (r->asked) return r->asked - 1;
  if (!c->budget && !r->allowance) return SLOTS_WITHOUT_BUDGET;
  if (!c->budget) {
    size_t states = r->allowance / (state_size(r) + 1);
    return states > 2 * FEW_SLOTS ? states / 4 * 3 : least(FEW_SLOTS, 2 + STRETCH * states / 2);
  }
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

static void keep_tape(struct context *c, struct replay *r) {
  *r->on_trial = (struct steps){.taped = r->steps}, c->replay = NULL;
}

OUTLINE static void note_write(struct context *c, struct replay *r, struct range range) {
  struct range callees = {__builtin_frame_address(0), (char *)c->frame};
  if (callees.start <= range.start && range.start < callees.end) return (void)(r->recent = callees);
  if ((r->recent = __adcc_journal_find(&r->journal, range)).end) return;
  if (r->on_trial && r->journal.written.bytes + (range.end - range.start) > LARGEST_QUICK_STATE) return keep_tape(c, r);
  __adcc_journal_add(c, &r->journal, range);
  thin_out(c, r);
}

INLINE void __adcc_replay_touch(struct context *c, void *address, size_t bytes) {
  struct replay *r = c->replay;
  char *start = address;
  if (r && bytes && !(r->recent.start <= start && start + bytes <= r->recent.end))
    note_write(c, r, (struct range){start, start + bytes});
}

OUTLINE __attribute__((cold, preserve_most)) static void touch_by_call(struct context *c, void *address, size_t bytes) {
  __adcc_replay_touch(c, address, bytes);
}

/* For a request that only replays once memory runs short. */
INLINE void __adcc_replay_touch_rarely(struct context *c, void *address, size_t bytes) {
  if (__builtin_expect(c->replay != NULL, 0)) touch_by_call(c, address, bytes);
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

OUTLINE void __adcc_replay_open(struct context *c, struct steps *s, size_t asked, keep_step *keep_step, bool is_on_trial,
                                const char *complaint) {
  struct replay *r = __adcc_shadow_new(c, sizeof *r), *earlier = c->replay;
  *r = (struct replay){.earlier = earlier, .complaint = complaint, .asked = asked,
                       .keep_step = keep_step, .on_trial = is_on_trial ? s : NULL, .interval = 1, .group = 1};
  if (earlier) earlier->later = r, r->held_before = bytes_held(earlier, earlier->count);
  c->replay = s->replay = r, s->next_look = SIZE_MAX;
  tell_peers(c, r, OPENING);
}

/* A quarter of the budget is left for the checkpoints. What is kept for a redo takes up to three times its tape. */
OUTLINE __attribute__((cold)) static void look_at_memory(struct context *c, struct steps *s) {
  size_t used = __adcc_tape_used(c);
  size_t budget = __adcc_asked_budget() ?: used < FIRST_LOOK ? SIZE_MAX : __adcc_default_budget(used);
  size_t most = budget / 4 * 3 / (c->keep_for_redo ? 4 : 1);
  s->next_look = least(most, 2 * used + FIRST_LOOK);
  if (used < most) return;
  __adcc_replay_open(c, s, 0, NULL, false, NULL);
  s->replay->allowance = budget / 4 + 1;
}

INLINE void __adcc_replay_open_if_short(struct context *c, struct steps *s) {
  if (__builtin_expect(__adcc_tape_used(c) >= s->next_look, 0)) look_at_memory(c, s);
}

/* Makes a variable that passes from step to step part of the state. */
INLINE void __adcc_replay_carry(struct context *c, struct steps *s, void *variable, size_t bytes) {
  if (__builtin_expect(s->replay && !s->replay->steps, 0)) touch_by_call(c, variable, bytes);
}

OUTLINE static void step(struct context *c, struct replay *r) {
  tell_peers(c, r, STEPPING);
  if (!r->steps) r->tape_mark = __adcc_tape_used(c);
  if (__adcc_tape_used(c) - r->tape_mark > LARGEST_KEPT_TAPE) r->on_trial = NULL;
  if (!r->on_trial) __adcc_rewind_tape(c, r->tape_mark);
  if (!r->steps || (!(r->steps & (r->interval - 1)) && !r->keep_step && !r->on_trial && slots_that_fit(c, r) > 1))
    push_checkpoint(c, r, r->steps), thin_out(c, r);
  r->steps++;
}

/* Before each step of the first run. Under a replay, what the step before has recorded is dropped. */
INLINE void __adcc_replay_step(struct context *c, struct steps *s) { s->replay ? step(c, s->replay) : (void)s->taped++; }

OUTLINE static void close_first_run(struct context *c, struct replay *r) {
  r->has_ended = true;
  if (r->on_trial) return keep_tape(c, r);
  __adcc_rewind_tape(c, r->tape_mark);
  tell_peers(c, r, CLOSING);
  r->at_end = __adcc_journal_copy(c, &r->journal);
}

INLINE void __adcc_replay_close(struct context *c, struct steps *s) {
  if (s->replay) close_first_run(c, s->replay);
}

OUTLINE static void begin_reruns(struct context *c, struct replay *r) {
  r->is_rerunning = true, r->recent = (struct range){NULL, (char *)UINTPTR_MAX}, r->action = REVERSE;
  thin_out(c, r);
  r->peers.steps = r->steps, r->peers.slots = least(slots_that_fit(c, r), r->steps);
  tell_peers(c, r, REVERSING);
  r->slots = r->peers.slots;
  share_budget(c, r, r->slots);
  /* A reverse sweep that undoes stores goes on from the state before the replay, and makes all writes again at its end. */
  const struct ranges *written = &r->journal.written;
  for (size_t i = 0; c->keep_for_redo && i < written->count; i++)
    c->keep_for_redo(c, written->all[i].start, written->all[i].end - written->all[i].start);
  if (!c->keep_for_redo) r->final = __adcc_checkpoint_save(c, &r->journal, NULL);
  __adcc_journal_undo(&r->journal, r->at_end.newest);
}

INLINE void __adcc_replay_begin(struct context *c, struct steps *s) {
  if (s->replay) begin_reruns(c, s->replay);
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
  restore_top(r);
  for (struct replay *each = r; !r->earlier && r->final && each; each = each->later) __adcc_checkpoint_restore(each->final);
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

OUTLINE static enum action next_action(struct context *c, struct replay *r) {
  if (r->action == RECORD) return r->action = go_on_recording(c, r);
  if (r->action == RUN) return __adcc_rewind_tape(c, r->tape_mark), r->action = advance(c, r);
  return r->action = r->recorded ? (r->steps--, r->recorded--, REVERSE) : restart(c, r);
}

INLINE int __adcc_replay_next(struct context *c, struct steps *s) {
  enum action action = s->replay ? next_action(c, s->replay) : DONE;
  if (action != DONE) return action;
  s->replay = NULL;
  return s->taped ? (s->taped--, REVERSE) : DONE;
}
