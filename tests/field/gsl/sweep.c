// Special functions at round numbers, where GSL takes shortcuts and changes its method.
#include "sweep.h"
#include "special_functions.h"
#include <gsl/gsl_errno.h>
#include <stdio.h>
#include <string.h>

// The list scales the argument of erf, which would miss the round numbers.
#define SWEPT(F) FUNCTIONS(F) F(erf, s)
#define NAME(name, ...) #name "(" #__VA_ARGS__ ")",
#define CALL_IF_CHOSEN(name, ...) if (number++ == chosen) *y = gsl_sf_##name(__VA_ARGS__);

static const char *const NAMES[] = {SWEPT(NAME)};
static const char VARIABLES[] = "absu";
static const double GRID[] = {0, 0.3, 0.5, 1, 1.5, 2, 2.7, 3, 5, 6.3};
// The stride is prime to the size of every grid, so a sample has no point twice.
enum { GRID_SIZE = sizeof GRID / sizeof *GRID, MOST_POINTS = 200, STRIDE = 3571 };

const int inputs = sizeof VARIABLES - 1, outputs = 1;
static int chosen;

bool choose_function(int number, char *name) {
  if (number >= sizeof NAMES / sizeof *NAMES) return false;
  // Outside its domain a function then returns NaN.
  gsl_set_error_handler_off();
  strcpy(name, NAMES[chosen = number]);
  return true;
}

static bool takes(int input) { return strchr(strchr(NAMES[chosen], '('), VARIABLES[input]); }

bool name_input(int input, char *name) {
  sprintf(name, "%c", VARIABLES[input]);
  return takes(input);
}

bool choose_point(int number, double *x, char *name) {
  int points = 1;
  for (int j = 0; j < inputs; j++) points *= takes(j) ? GRID_SIZE : 1;
  if (number >= points || number >= MOST_POINTS) return false;
  int digits = points > MOST_POINTS ? number * STRIDE : number;
  for (int j = 0, length = 0; j < inputs; j++) {
    if (!takes(j)) continue;
    x[j] = GRID[digits % GRID_SIZE], digits /= GRID_SIZE;
    length += sprintf(name + length, "%s%c=%g", length ? " " : "", VARIABLES[j], x[j]);
  }
  return true;
}

void evaluate(const double *x, double *y) {
  double a = x[0], b = x[1], s = x[2], u = x[3];
  int number = 0;
  SWEPT(CALL_IF_CHOSEN)
}
