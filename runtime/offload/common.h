/* The shared state, messages, and the loading of drivers. */
#pragma once
#include "../sizes.h"
#include "../stops.h"
#include "arena.h"
#include "offload.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((weak)) struct offloading __adcc_offloading_2;
__attribute__((weak)) pthread_mutex_t __adcc_offloading_lock_1 = PTHREAD_MUTEX_INITIALIZER;
#define state __adcc_offloading_2

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define FORMAT(first) __attribute__((format(printf, first, first + 1)))

static inline int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t greatest(int64_t a, int64_t b) { return a > b ? a : b; }

FORMAT(1) _Noreturn static void fail(const char *format, ...) {
  va_list values;
  va_start(values, format);
  fflush(NULL);
  fprintf(stderr, "%s: error: ", state.position ? state.position : "adcc");
  vfprintf(stderr, format, values);
  fputc('\n', stderr);
  abort();
}

/* The text lasts until the next reason. */
FORMAT(1) static const char *reason(const char *format, ...) {
  va_list values;
  va_start(values, format);
  vsnprintf(state.reason, sizeof state.reason, format, values);
  va_end(values);
  return state.reason;
}

/* Both lists are separated by spaces. Returns why the functions cannot be had, or null. */
static const char *load_driver(const char *files, const char *names, void **functions, const char *remedy) {
  char word[64];
  void *library = NULL;
  for (int length; !library && sscanf(files, "%63s%n", word, &length) == 1; files += length)
    library = dlopen(word, RTLD_NOW);
  if (!library) return reason("no driver is installed (%s); %s", dlerror(), remedy);
  for (int length; sscanf(names, "%63s%n", word, &length) == 1; names += length)
    if (!(*functions++ = dlsym(library, word))) return reason("the driver is too old: it lacks %s", word);
  return NULL;
}

static bool is_widened(const struct parameter *use) { return use->gathered == sizeof(float); }

static int64_t gathered_bytes(const struct parameter *use, const struct argument *argument) {
  return !use->gathered ? 0 : use->flags & WINDOWED ? greatest(least(use->end, argument->bytes), 0) : argument->bytes;
}

/* The most that the tapes of an offload may take. */
static size_t arena_bytes(void) {
  const char *text = getenv("ADCC_MEMORY");
  const size_t bytes = text && *text ? parse_size(text) : 4L << 30;
  if (!bytes) fail(BAD_SIZE);
  return least(bytes, (int64_t)ARENA_UNIT << 31);
}

static size_t arena_head_bytes(const struct kernel *kernel, int64_t threads) {
  return (sizeof(struct arena) + kernel->tapes * threads * sizeof(struct chunk) + ARENA_UNIT - 1) & -ARENA_UNIT;
}
