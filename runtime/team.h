/* What the threads of a parallel region share, and what each keeps for itself. */
#pragma once
#include "runtime.h"

/* A private stand-in for the shared adjoints from `low` to `high`. That of address p lies at p + shift. */
struct window {
  uintptr_t low, high, shift;
  size_t width;  /* of its reals */
  char *buffer;  /* zeros outside the window, and kept when it closes */
  size_t capacity;
};

enum { MOST_WINDOWS = 16, MOST_LEASES = 8, MOST_THREADS = 4096, STRIPES = 256, CACHE_LINE = 64 };

struct thread {
  struct team *team;
  size_t open, credit, lanes;
  struct first_sweep first;
  struct window windows[MOST_WINDOWS];
  /* Other threads read these, under the team's lock. A lease is a window that lies in place. */
  _Alignas(CACHE_LINE) size_t leased;
  bool uses_atomics;
  struct window leases[MOST_LEASES];
  _Alignas(CACHE_LINE) struct context contexts[]; /* one for each lane of vector mode; the first stands for the thread */
};

/* One for all the regions of a request, so that a thread's tape goes on from one region to the next. */
struct team {
  _Alignas(CACHE_LINE) size_t events;
  size_t recorded_events; /* in split mode, for each reverse sweep to start from */
  _Alignas(CACHE_LINE) int lease_lock;
  struct { _Alignas(CACHE_LINE) int lock; } stripes[STRIPES];
  size_t most_threads;
  struct thread *threads[MOST_THREADS];
};

/* A thread must not wait while it holds any. */
void __adcc_end_leases(struct thread *);

/* Adds the open windows to the shared adjoints and closes them. `is_quiet` says that no thread is adding atomically. */
void __adcc_close_windows(struct thread *, bool is_quiet);
