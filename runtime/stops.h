/* How a run-time error ends: in the latest `ad_try` of its thread, or else with the program. `try.c` defines the weak
 * functions, in the programs that call it. */
#pragma once
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* Says whether the error has been noted. One that `leaves` does not return then. */
__attribute__((weak, nothrow, format(printf, 2, 3))) bool __adcc_stop_caught(bool leaves, const char *format, ...);

/* Between these two, an error that leaves releases the thing. */
__attribute__((weak, nothrow)) void __adcc_stop_guard(void *thing, void (*release)(void *)), __adcc_stop_unguard(void *thing);

#define IS_CAUGHT(...) (__adcc_stop_caught && __adcc_stop_caught(__VA_ARGS__))
#define ABORT(...) (fflush(NULL), fprintf(stderr, __VA_ARGS__), abort())
#define STOP(...) ((void)IS_CAUGHT(true, __VA_ARGS__), ABORT(__VA_ARGS__))

/* Where only the derivative is spoilt, the function can run to its end, and free what it has allocated. */
#define STOP_LATER(...) (IS_CAUGHT(false, __VA_ARGS__) ? (void)0 : ABORT(__VA_ARGS__))

/* For code that is differentiated. By their names, the engine does not look into these. */
__attribute__((noinline, cold, unused, nothrow)) static void __adcc_stop_later(const char *message) { STOP_LATER("%s", message); }
__attribute__((noinline, cold, unused, nothrow)) _Noreturn static void __adcc_stop_now(const char *message) { STOP("%s", message); }
