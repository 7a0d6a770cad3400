/* See budget.c. */
#pragma once
#include "runtime.h"

#include <sys/resource.h>

static inline size_t limit_of(int resource) {
  struct rlimit limit;
  return getrlimit(resource, &limit) ? SIZE_MAX : limit.rlim_cur;
}

/* 0 if the environment sets none. It is read once. */
size_t __adcc_asked_budget(void);
/* For a request whose tape holds this much by now. */
size_t __adcc_default_budget(size_t tape);
