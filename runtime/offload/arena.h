/* The memory for the tapes of a kernel that has no bound on them. It is what its parameter `status` points at. */
#pragma once

enum { ARENA_UNIT = 256 };

/* Sizes are in units. An empty chunk for each tape of each thread follows, as zeros, and counts as used. */
struct arena {
  int status;
  unsigned size, used, padding[5];
};

struct chunk { long previous, next, end, top; };
