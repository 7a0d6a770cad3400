// A replayed loop composes text, as for messages and the names of files. Text that lasts is part of the loop's state.
// flags: --ad-memory=256K
#include "case.h"
#include <stdarg.h>

enum { STEPS = 600, CELLS = 200 };
static char label[16];

static NOINLINE int first_letter(const char *format, ...) {
  char message[64];
  va_list list;
  va_start(list, format), vsprintf(message, format, list), va_end(list);
  return message[0];
}

static NOINLINE void advance(double *u, double rate, char *history) {
  char name[32] = "0";
  for (int t = 0; t < STEPS; t++) {
    double forcing = (name[0] + label[1] + history[0] + first_letter("%d", t)) / 50.0;
    if (t % 7 == 0) sprintf(name, "%d.txt", t % 10);
    if (t % 11 == 0) strcpy(label + 1, name);
    if (t % 13 == 0) snprintf(history, 8, "%d", t % 9);
    for (int i = 0; i < CELLS; i++) u[i] += sin(rate * u[i] + forcing) / 100;
  }
}

static double f(const double *x) {
  double u[CELLS], sum = 0;
  char *history = calloc(8, 1);
  label[1] = 0;
  for (int i = 0; i < CELLS; i++) u[i] = x[0] + i / 500.0;
  advance(u, x[1], history);
  for (int i = 0; i < CELLS; i++) sum += u[i] * u[i];
  return free(history), sum;
}

CASE(2, AT(0.3, 0.7))
