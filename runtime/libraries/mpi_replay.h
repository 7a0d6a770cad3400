/* Keeps the ranks in step while they run a loop again from checkpoints: they must all choose the same schedule, and
 * each step must match the same messages as it did at first. */
#pragma once
#include "../peers.h"
#include "mpi_wire.h"

/* `complaint` starts with the position of the loop. */
static void refuse_loop(bool condition, const char *complaint, const char *reason) {
  if (!condition) return;
  const char *end = strstr(complaint, ": error:");
  fflush(NULL);
  fprintf(stderr, "%.*s: error: this loop cannot be checkpointed, because %s\n", (int)(end - complaint), complaint, reason);
  abort();
}

void __adcc_keep_step(struct peers *peers, enum moment moment, const char *complaint) {
  if (moment == OPENING) traffic = (struct traffic){0};
  refuse_loop(transfers && moment != REVERSING, complaint, "an MPI transfer is under way between its iterations");
  refuse_loop(traffic.may_race && moment == CLOSING, complaint, "MPI_ANY_SOURCE, MPI_Waitany and MPI_Test may answer differently each time");
  if (moment == CLOSING) peers->are_any = traffic.is_any, peers->group = traffic.comm;
  if (moment != REVERSING || !peers->are_any) return;
  long own[] = {peers->slots, peers->steps, -peers->steps}, least[3];
  MPI_Allreduce(own, least, 3, LONG, MIN, peers->group);
  refuse_loop(least[1] != -least[2], complaint, "the ranks do not run it equally often");
  peers->slots = least[0];
}
