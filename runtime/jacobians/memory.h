/* Each unit here is linked into a module alone, so what they share is static. */
#pragma once
#include "../runtime.h"
#include "../stops.h"

#include <string.h>

#define SHARED static __attribute__((unused))
/* Released at the end of the scope, also if the user's function throws. */
#define OWNED(release) __attribute__((cleanup(release)))

/* `position` is that of the request. */
OUTLINE __attribute__((cold)) _Noreturn SHARED void fail(const char *position, const char *message) {
  STOP("%s: error: %s\n", position, message);
}

SHARED void *checked(const char *position, void *memory) {
  if (!memory) fail(position, "out of memory while computing a derivative");
  return memory;
}

#define NEW(position, type, count) ((type *)checked(position, malloc(((size_t)(count) + 1) * sizeof(type))))
#define ZEROS(position, type, count) ((type *)checked(position, calloc((size_t)(count) + 1, sizeof(type))))
