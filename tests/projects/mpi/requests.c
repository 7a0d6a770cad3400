// Persistent requests, probes, and each way of ending a request.
#include "judge.h"

int omp_get_thread_num(void);

static double outgoing[3], *incoming;
static int counted, heard;
static MPI_Request lasting[4];

// The requests are made before the derivative, and their datatype is gone by then.
static double persistent(const double *x) {
  double sum = 0;
  for (int step = 0; step < 3; step++) {
    for (int i = 0; i < 3; i++) outgoing[i] = x[i + step] * (1 + sum);
    counted = step;
    MPI_Startall(4, lasting);
    for (int index, ended = 0; MPI_Waitany(4, lasting, &index, MPI_STATUS_IGNORE), index != MPI_UNDEFINED;) sum += ++ended > 4 ? NAN : 0;
    sum += heard == step ? 0.1 * score(incoming, 2) : NAN;
  }
  return sum;
}

static double persistent_within(const double *x) {
  double y[2] = {x[0], x[1]}, z[2];
  MPI_Request requests[2];
  MPI_Recv_init(z, 2, MPI_DOUBLE, left, 0, WORLD, requests), MPI_Ssend_init(y, 2, MPI_DOUBLE, right, 0, WORLD, requests + 1);
  for (int step = 0; step < 2; step++) {
    MPI_Start(requests), MPI_Start(requests + 1), MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    y[0] = z[0] * x[2], y[1] = sin(z[1]);
  }
  MPI_Request_free(requests), MPI_Request_free(requests + 1);
  return score(y, 2);
}

static double probes(const double *x) {
  double y[N] = {0}, sum = 0;
  MPI_Request request, sending;
  MPI_Message message;
  MPI_Status status;
  for (int kind = 0, count, is_there; kind < 4; kind++) {
    MPI_Isend(x + kind, 1 + rank + kind, MPI_DOUBLE, right, kind, WORLD, &sending);
    if (kind == 0) MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    for (is_there = kind != 1; !is_there;) MPI_Iprobe(left, kind, WORLD, &is_there, &status);
    if (kind == 2) MPI_Mprobe(left, MPI_ANY_TAG, WORLD, &message, &status);
    for (is_there = kind != 3; !is_there;) MPI_Improbe(left, kind, WORLD, &is_there, &message, &status);
    MPI_Get_count(&status, MPI_DOUBLE, &count);
    if (kind < 2) MPI_Recv(y, count, MPI_DOUBLE, status.MPI_SOURCE, status.MPI_TAG, WORLD, MPI_STATUS_IGNORE);
    if (kind == 2) MPI_Mrecv(y, count, MPI_DOUBLE, &message, MPI_STATUS_IGNORE);
    if (kind == 3) MPI_Imrecv(y, count, MPI_DOUBLE, &message, &request), MPI_Wait(&request, MPI_STATUS_IGNORE);
    sum += count == 1 + left + kind ? score(y, count) : NAN;
    MPI_Wait(&sending, MPI_STATUS_IGNORE);
  }
  return sum;
}

static double endings(const double *x) {
  double y[N], sum = 0;
  for (int kind = 0; kind < 4; kind++) {
    MPI_Request requests[5] = {[4] = MPI_REQUEST_NULL};
    MPI_Status statuses[5];
    int indices[5], ended = 0, number;
    MPI_Irecv(y, 2, MPI_DOUBLE, left, 5, WORLD, requests), MPI_Irecv(&number, 1, MPI_INT, left, 5, WORLD, requests + 1);
    MPI_Ibsend(x + kind, 2, MPI_DOUBLE, right, 5, WORLD, requests + 2), MPI_Isend(&kind, 1, MPI_INT, right, 5, WORLD, requests + 3);
    for (int is_done = kind != 3; !is_done;) MPI_Request_get_status(requests[0], &is_done, MPI_STATUS_IGNORE);
    if (kind == 3) sum += y[1];
    for (int count = 0, flag; count != MPI_UNDEFINED;) {
      if (kind == 0) MPI_Testany(5, requests, indices, &flag, statuses), count = flag && *indices == MPI_UNDEFINED ? MPI_UNDEFINED : flag;
      else if (kind == 1) MPI_Testsome(5, requests, &count, indices, statuses);
      else MPI_Waitsome(5, requests, &count, indices, statuses);
      for (int i = 0; i < count; i++, ended++)
        if (indices[i] == 0) sum += statuses[i].MPI_TAG * score(y, 2);
    }
    sum += ended == 4 && number == kind ? 0 : NAN;
  }
  MPI_Request never;
  y[0] = x[0], MPI_Irecv(y, 1, MPI_DOUBLE, left, 99, WORLD, &never), MPI_Cancel(&never), MPI_Wait(&never, MPI_STATUS_IGNORE);
  MPI_Isend(x + 5, 1, MPI_DOUBLE, right, 6, WORLD, &never), MPI_Request_free(&never);
  MPI_Recv(y + 1, 1, MPI_DOUBLE, left, 6, WORLD, MPI_STATUS_IGNORE);
  return sum * y[0] * y[1];
}

static double waits_on_another_thread(const double *x) {
  double y[2];
  MPI_Request requests[2];
  MPI_Irecv(y, 2, MPI_DOUBLE, left, 0, WORLD, requests), MPI_Isend(x, 2, MPI_DOUBLE, right, 0, WORLD, requests + 1);
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 1) MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  return score(y, 2);
}

static void judge_all(const double *x) {
  static char room[4096];
  MPI_Datatype ends;
  MPI_Buffer_attach(room, sizeof room);
  incoming = malloc(2 * sizeof *incoming);
  MPI_Type_vector(2, 1, 2, MPI_DOUBLE, &ends), MPI_Type_commit(&ends);
  MPI_Recv_init(incoming, 2, MPI_DOUBLE, left, 1, WORLD, lasting), MPI_Send_init(outgoing, 1, ends, right, 1, WORLD, lasting + 1);
  MPI_Recv_init(&heard, 1, MPI_INT, left, 2, WORLD, lasting + 2), MPI_Send_init(&counted, 1, MPI_INT, right, 2, WORLD, lasting + 3);
  MPI_Type_free(&ends);
  JUDGE(persistent, 1e-8);
  for (int i = 0; i < 4; i++) MPI_Request_free(lasting + i);
  JUDGE(persistent_within, 1e-8);
  JUDGE(probes, 1e-8);
  JUDGE(endings, 1e-8);
  JUDGE(waits_on_another_thread, 1e-8);
}
