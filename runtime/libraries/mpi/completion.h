/* The models of the routines that complete requests. */
#pragma once
#include "collectives.h"
#include "point_to_point.h"

/* Says whether the request is one for reals. */
static bool bring_in(Request request) {
  struct arrival arrival;
  OPAQUE(look_up, request, WORDS_OUT(&arrival));
  if (arrival.slot && arrival.is_collective) land_until(arrival.channel, arrival.pending);
  else if (arrival.slot) arrive(arrival.pending, &__adcc_own_receives[arrival.slot]);
  return arrival.pending;
}

HELPER void wait_for(Request *request, Status *status) {
  Status outcome;
  bring_in(*request), *request = OPAQUE(retire, *request, BYTES_OUT(&outcome));
  report(status, &outcome);
}

HELPER Status *nth(Status *statuses, int index) { return statuses == IGNORED ? IGNORED : statuses + index; }

HELPER bool would_not_wait(Request request, Status *status) {
  Status outcome;
  bool is_over = OPAQUE(is_ready, request, BYTES_OUT(&outcome));
  return is_over && (report(status, &outcome), true);
}

ROUTINE(Wait, wait, Request *request, Status *status) {
  ENTER, wait_for(request, status);
  SUCCEED;
}

ROUTINE(Waitall, waitall, Int count, Request *requests, Status *statuses) {
  ENTER;
  for (int i = 0; i < VALUE(count); i++) wait_for(requests + i, nth(statuses, i));
  SUCCEED;
}

ROUTINE(Test, test, Request *request, int *flag, Status *status) {
  if ((ENTER, *flag = would_not_wait(*request, IGNORED))) wait_for(request, status);
  SUCCEED;
}

ROUTINE(Testall, testall, Int count, Request *requests, int *flag, Status *statuses) {
  bool are_ready = ENTER;
  for (int i = 0; i < VALUE(count); i++) are_ready &= would_not_wait(requests[i], IGNORED);
  for (int i = 0; are_ready && i < VALUE(count); i++) wait_for(requests + i, nth(statuses, i));
  *flag = are_ready;
  SUCCEED;
}

ROUTINE(Request_get_status, request_get_status, Object request, int *flag, Status *status) {
  if ((ENTER, *flag = would_not_wait(VALUE(request), status))) bring_in(VALUE(request));
  SUCCEED;
}

/* Returns how many it completed, or UNDEFINED. Their indices are as the language counts. */
HELPER int complete_some(int count, Request *requests, bool waits, int most, int *indices, Status *statuses) {
  Status *outcomes = zeroed(most, sizeof *outcomes);
  int *chosen = zeroed(most, sizeof *chosen);
  int completed = (ENTER, OPAQUE(choose, AD_INOUT(requests, count), count, waits, most, AD_OUT(chosen, most),
                                 AD_OUT((char *)outcomes, most * sizeof *outcomes)));
  for (int i = 0; i < completed; i++) {
    Request *request = requests + chosen[i];
    if (bring_in(*request)) *request = OPAQUE(retire, *request, BYTES_OUT(outcomes + i));
    report(nth(statuses, i), outcomes + i), indices[i] = chosen[i] + FORTRAN;
  }
  return free(outcomes), free(chosen), completed;
}

ROUTINE(Waitany, waitany, Int count, Request *requests, int *index, Status *status) {
  *index = UNDEFINED, complete_some(VALUE(count), requests, true, 1, index, status);
  SUCCEED;
}

ROUTINE(Testany, testany, Int count, Request *requests, int *index, int *flag, Status *status) {
  *index = UNDEFINED, *flag = complete_some(VALUE(count), requests, false, 1, index, status) != 0;
  SUCCEED;
}

ROUTINE(Waitsome, waitsome, Int count, Request *requests, int *completed, int *indices, Status *statuses) {
  *completed = complete_some(VALUE(count), requests, true, VALUE(count), indices, statuses);
  SUCCEED;
}

ROUTINE(Testsome, testsome, Int count, Request *requests, int *completed, int *indices, Status *statuses) {
  *completed = complete_some(VALUE(count), requests, false, VALUE(count), indices, statuses);
  SUCCEED;
}

ROUTINE(Cancel, cancel, Request *request) {
  ENTER, OPAQUE(cancel, *request);
  SUCCEED;
}

ROUTINE(Request_free, request_free, Request *request) {
  ENTER, *request = OPAQUE(abandon, *request);
  SUCCEED;
}
