/* Stops with a message where a derivative would overflow the stack. A handler of signals would be the program's to own. */
#define _GNU_SOURCE
#include "processor.h"
#include "runtime.h"
#include "stops.h"

#include <errno.h>
#include <pthread.h>

/* Before glibc 2.34, a program without threads lacks these, and is not tested. */
#pragma weak pthread_getattr_np
#pragma weak pthread_attr_getstack

/* Room for the frames that come before the next test, and for printing the message. */
enum { LARGEST_MARGIN = 64 << 10 };

/* The lowest address that this thread may come down to. 0 until it is first needed. */
__attribute__((weak, visibility("hidden"))) _Thread_local uintptr_t __adcc_stack_floor_1;

/* The limit may have been raised since it was read, and a coroutine runs on a stack that the system knows nothing of. */
OUTLINE __attribute__((cold, preserve_most)) static void look_closely(uintptr_t top, size_t bytes, const char *before, const char *after) {
  void *start = NULL;
  size_t size = 0;
  pthread_attr_t thread;
  int error = errno;
  if (pthread_getattr_np && !pthread_getattr_np(pthread_self(), &thread))
    pthread_attr_getstack(&thread, &start, &size), pthread_attr_destroy(&thread);
  errno = error;
  size_t margin = least(LARGEST_MARGIN, size / 8), left = top - (uintptr_t)start;
  __adcc_stack_floor_1 = (uintptr_t)start + margin + 1;
  if (left < size && (left <= margin || left - margin <= bytes)) STOP("%s%zu KiB%s", before, (size + 512) >> 10, after);
}

INLINE __attribute__((nothrow)) void __adcc_expect_stack(size_t bytes, const char *before, const char *after) {
  uintptr_t top, floor = __adcc_stack_floor_1;
  __asm__ volatile(READ_STACK_POINTER : "=r"(top));
  if (__builtin_expect(!floor || top + LARGEST_MARGIN - floor < bytes + LARGEST_MARGIN, 0)) look_closely(top, bytes, before, after);
}
