/* Writes that a reverse sweep takes back for a rule. This is plain code, so an outer request sees what it copies. */
#include "runtime.h"

#include <stdlib.h>
#include <string.h>

struct undone {
  struct undone *later;
  char *start;
  size_t bytes;
  char written[];
};

void __adcc_undone_add(struct context *c, char *start, const char *old, size_t bytes) {
  struct undone *write = malloc(sizeof *write + bytes);
  if (!write) __adcc_stop("adcc: error: out of memory while computing a derivative\n");
  write->start = start, write->bytes = bytes;
  memcpy(write->written, start, bytes), memcpy(start, old, bytes);
  c = c->parent ?: c;
  lock(&c->lock);
  write->later = c->undone, c->undone = write;
  unlock(&c->lock);
}

void __adcc_undone_redo(struct context *c) {
  for (struct undone *write; (write = c->undone); free(write))
    memcpy(write->start, write->written, write->bytes), c->undone = write->later;
}
