/* The log of a replayed loop's answers: see answers.c. */
#pragma once
#include "runtime.h"

struct answers {
  char *all;
  size_t next, room;
};

/* Null outside a replayed loop. */
struct answers *__adcc_replay_answers(struct context *);
void __adcc_replay_grow_answers(struct context *, size_t at_least);
