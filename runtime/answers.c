/* What clocks, generators and input gave to the first run of a replayed loop. A rerun makes no such call, and is given
 * the same. How far it has read is part of the loop's state, which a checkpoint puts back. */
#include "answers.h"
#include "descriptor.h"

#include <errno.h>
#include <string.h>

OUTLINE void __adcc_answer(struct context *c, void *answer, size_t bytes) {
  struct answers *log = __adcc_replay_answers(c);
  if (!log || !answer || !bytes) return;
  __adcc_replay_touch(c, &log->next, sizeof log->next);
  if (__adcc_replay_is_rerunning(c)) {
    memcpy(answer, log->all + log->next, bytes);
  } else {
    if (log->room - log->next < bytes) __adcc_replay_grow_answers(c, log->next + bytes);
    memcpy(log->all + log->next, answer, bytes);
  }
  log->next += bytes;
}

void __adcc_answer_errno(struct context *c) { __adcc_answer(c, &errno, sizeof errno); }

/* For a buffer that holds a line, if `line` is not null. */
void __adcc_answer_line(struct context *c, char *line) {
  uint32_t bytes = line && !__adcc_replay_is_rerunning(c) ? strlen(line) + 1 : 0;
  __adcc_answer(c, &bytes, sizeof bytes), __adcc_answer(c, line, bytes);
}

/* For an array of Fortran's: before the call that fills it, and after. */
void __adcc_answer_into_elements(struct context *c, const descriptor *array) {
  for (int64_t i = 0, count = element_count(array); i < count; i++) __adcc_replay_touch(c, element(array, i), array->bytes);
}

void __adcc_answer_elements(struct context *c, const descriptor *array) {
  for (int64_t i = 0, count = element_count(array); i < count; i++) __adcc_answer(c, element(array, i), array->bytes);
}
