/* What a replayed loop, and the code after it, have written: the ranges of memory, and their first contents. */
#pragma once
#include "runtime.h"

struct range { char *start, *end; };

/* Sorted and apart. */
struct ranges {
  struct range *all;
  size_t count, bytes;
};

struct journal {
  struct ranges written;
  size_t capacity;
  struct first_contents *newest;
  size_t bytes; /* that the first contents take */
};

/* The contents of some ranges at one time. What was first written later had its first contents then. */
struct checkpoint {
  struct checkpoint *below;
  size_t step, bytes;
  struct first_contents *newest;
  struct ranges ranges;
};

/* The range that holds all these bytes, or an empty one. */
struct range __adcc_journal_find(const struct journal *, struct range);
void __adcc_journal_add(struct context *, struct journal *, struct range);
/* A copy that later additions leave alone. */
struct journal __adcc_journal_copy(struct context *, const struct journal *);
/* Gives back their first contents to the bytes that were first written after `until`. */
void __adcc_journal_undo(const struct journal *, const struct first_contents *until);

size_t __adcc_checkpoint_size(const struct ranges *);
/* `spare` is a checkpoint to reuse or free, or null. */
struct checkpoint *__adcc_checkpoint_save(struct context *, const struct journal *, struct checkpoint *spare);
void __adcc_checkpoint_restore(const struct checkpoint *);
