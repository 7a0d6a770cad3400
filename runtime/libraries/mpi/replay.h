/* Keeps the ranks in step while they run a loop again from checkpoints: they must all choose the same schedule, and
 * each step must match the same messages as it did at first. */
#pragma once
#include "../../peers.h"
#include "sessions.h"

/* `complaint` starts with the position of the loop. */
static void refuse_loop(bool condition, const char *complaint, const char *reason) {
  if (!condition) return;
  const char *end = strstr(complaint, ": error:");
  ABORT("%.*s: error: this loop cannot be checkpointed, because %s\n", (int)(end - complaint), complaint, reason);
}

__attribute__((weak)) void __adcc_keep_step(struct context *c, struct peers *peers, enum moment moment, const char *complaint) {
  struct session *own = ({ LOCKED; session_in(c); });
  struct traffic *traffic = &own->traffic;
  if (moment == OPENING) *traffic = (struct traffic){0}, own->has_replay = true;
  refuse_loop(own->under_way && moment != REVERSING, complaint, "an MPI transfer is under way between its iterations");
  refuse_loop(traffic->may_race && moment == CLOSING, complaint, "MPI_ANY_SOURCE, MPI_Waitany and MPI_Test may answer differently each time");
  if (moment == CLOSING) peers->are_any = traffic->is_any, peers->group = traffic->comm;
  if (moment != REVERSING || !peers->are_any) return;
  long counts[] = {peers->slots, peers->steps, -peers->steps}, least[3];
  MPI_Allreduce(counts, least, 3, LONG, MIN, channel_of(peers->group)->own);
  refuse_loop(least[1] != -least[2], complaint, "the ranks do not run it equally often");
  peers->slots = least[0];
}
