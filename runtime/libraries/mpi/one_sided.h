/* One-sided access has no derivative. No rank can tell whether another's memory is active, so only integers may pass. */
#pragma once
#include "buffers.h"

#if FORTRAN
typedef const long *Displacement;
#else
typedef long Displacement;
#endif

#define ACCESS(c, fortran, parameters, ...)                                                                           \
  ROUTINE(c, fortran, EXPAND parameters) {                                                                            \
    if (measures_of(VALUE(type)).holds != INTEGERS)                                                                   \
      __adcc_stop_if_active(NULL, "`MPI_" #c "` has no derivative, and may reach active memory: use messages, or make " \
                                  "the function inactive if no derivative flows through it");                         \
    ORIGINAL(c, fortran, __VA_ARGS__);                                                                                \
  }
#define BOTH_ACCESSES(c, fortran, parameters, ...)                     \
  ACCESS(c, fortran, (EXPAND parameters, Object window), __VA_ARGS__, window) \
  ACCESS(R##fortran, r##fortran, (EXPAND parameters, Object window, Request *request), __VA_ARGS__, window, request)

#define ORIGIN(it) void *it, Int it##_count, Object it##_type
#define TARGET Int rank, Displacement at, Int count, Object type
#define PASSED(it) it, it##_count, it##_type

BOTH_ACCESSES(Put, put, (ORIGIN(own), TARGET), PASSED(own), rank, at, count, type)
BOTH_ACCESSES(Get, get, (ORIGIN(own), TARGET), PASSED(own), rank, at, count, type)
BOTH_ACCESSES(Accumulate, accumulate, (ORIGIN(own), TARGET, Object op), PASSED(own), rank, at, count, type, op)
BOTH_ACCESSES(Get_accumulate, get_accumulate, (ORIGIN(own), ORIGIN(old), TARGET, Object op), PASSED(own), PASSED(old), rank, at,
              count, type, op)
ACCESS(Fetch_and_op, fetch_and_op, (void *own, void *old, Object type, Int rank, Displacement at, Object op, Object window), own,
       old, type, rank, at, op, window)

/* The start of a window's memory, if other ranks can load from it and store to it. */
static long shared_memory_of(Name window) {
  int *flavor, is_set;
  long base;
  MPI_Win_get_attr(TO_C(Win, window), WIN_FLAVOR, &flavor, &is_set);
  if (!is_set || *flavor != FLAVOR_SHARED) return 0;
  return MPI_Win_get_attr(TO_C(Win, window), WIN_BASE, &base, &is_set), base ?: 1;
}

#define SYNCHRONISES(c, fortran, parameters, ...)                                                                    \
  ROUTINE(c, fortran, EXPAND parameters) {                                                                           \
    void *memory = (void *)OPAQUE(shared_memory_of, VALUE(window));                                                  \
    if (memory) __adcc_stop_if_active(__adcc_library_marked(memory), "memory that ranks share may be active here, and has no derivative"); \
    ORIGINAL(c, fortran, __VA_ARGS__);                                                                               \
  }

SYNCHRONISES(Win_fence, win_fence, (Int assertion, Object window), assertion, window)
SYNCHRONISES(Win_unlock, win_unlock, (Int rank, Object window), rank, window)
SYNCHRONISES(Win_unlock_all, win_unlock_all, (Object window), window)
SYNCHRONISES(Win_sync, win_sync, (Object window), window)
