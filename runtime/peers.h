/* What a replayed loop asks of the library through which it talks to other processes. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

struct peers {
  bool are_any;
  long group;
  size_t steps, slots; /* on REVERSING, the slots become the fewest that any peer has */
};

/* Before the loop, before each step of its first run, after it, and before it is reversed. */
enum moment { OPENING, STEPPING, CLOSING, REVERSING };

struct context;
typedef void keep_step(struct context *, struct peers *, enum moment, const char *complaint);
