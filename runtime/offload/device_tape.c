/* The tape of a device's thread where no bound is known: a chain of chunks, each larger than the last. */
#include "arena.h"

#include <stdbool.h>
#include <stdlib.h>

/* Where the chunks come from. `home` is the arena, or else a first chunk among the thread's variables. */
enum supply { ARENA, HEAP, NONE };
#define HOME enum supply supply, char *home

/* Chunks are linked by numbers, so that the analyses see where each record lies: offsets from `home`, or on the heap addresses. */
#define AT(place) (supply == HEAP ? (char *)(place) : home + (place))
#define CHUNK(place) ((struct chunk *)AT(place))

struct tape { long chunk, top, end; };
enum { FIRST_CHUNK = 1 << 10, LARGEST_STEP = 1 << 20 };

/* In an arena the chain outlasts the request, and hangs from the empty chunk with this number. */
void adcc_tape_begin(HOME, struct tape *tape, long number, long bytes) {
  const long first = supply == ARENA ? sizeof(struct arena) + number * sizeof(struct chunk) : supply == HEAP ? (long)home : 0;
  if (supply != ARENA) CHUNK(first)->next = 0;
  tape->chunk = first, tape->top = first + sizeof(struct chunk), tape->end = CHUNK(first)->end = supply == ARENA ? tape->top : first + bytes;
}

void adcc_tape_end(HOME) {
  for (long chunk = supply == HEAP ? CHUNK((long)home)->next : 0, next; chunk; chunk = next) next = CHUNK(chunk)->next, free(AT(chunk));
}

static long allocate(HOME, long bytes) {
  if (supply != ARENA) return supply == HEAP ? (long)malloc(bytes) : 0;
  struct arena *arena = (struct arena *)home;
  const unsigned long units = bytes / ARENA_UNIT;
  /* Once it is full the count stands still, so that it cannot wrap. */
  if (*(volatile unsigned *)&arena->used + units > arena->size) return 0;
  const unsigned long first = __atomic_fetch_add(&arena->used, units, __ATOMIC_RELAXED);
  return first + units <= arena->size ? first * ARENA_UNIT : 0;
}

/* Says whether there is room for a record. */
bool adcc_tape_reserve(HOME, struct tape *tape, long bytes) {
  if (__builtin_expect(tape->end - tape->top >= bytes, true)) return true;
  const long old = tape->chunk, needed = bytes + sizeof(struct chunk);
  long next = CHUNK(old)->next;
  if (!next || CHUNK(next)->end - next < needed) {
    const long held = tape->end - old, usual = held < FIRST_CHUNK ? FIRST_CHUNK : held < LARGEST_STEP ? 2 * held : LARGEST_STEP;
    const long size = ((needed > usual ? needed : usual) + ARENA_UNIT - 1) & -ARENA_UNIT, fresh = allocate(supply, home, size);
    if (!fresh) return false;
    CHUNK(fresh)->next = next, CHUNK(fresh)->end = fresh + size, next = CHUNK(old)->next = fresh;
  }
  CHUNK(next)->previous = old, CHUNK(old)->top = tape->top;
  return tape->chunk = next, tape->top = next + sizeof(struct chunk), tape->end = CHUNK(next)->end, true;
}

char *adcc_tape_push(HOME, struct tape *tape, long bytes) { return tape->top += bytes, AT(tape->top - bytes); }

char *adcc_tape_pop(HOME, struct tape *tape, long bytes) {
  while (bytes && tape->top == tape->chunk + (long)sizeof(struct chunk)) {
    const long chunk = tape->chunk = CHUNK(tape->chunk)->previous;
    tape->top = CHUNK(chunk)->top, tape->end = CHUNK(chunk)->end;
  }
  return AT(tape->top -= bytes);
}
