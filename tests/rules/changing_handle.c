// The request changes what a rule's pointers lead to. Its reverse rule must see what the call saw, and the program
// what was written last.
#include "case.h"

struct settings { double gain, *table; int calls; };
static struct settings shared, *current = &shared;

static void scale(const struct settings *s, const double *x, double *y) { *y = s->gain * s->table[1] * *x; }
static void scale_reverse(const struct settings *s, const double *x, double *dx, const double *y, const double *dy) {
  *dx += s->gain * s->table[1] * *dy;
}
static double by_name(double x) { return current->gain * x; }
static void by_name_reverse(double x, double *dx, double y, double dy) { *dx += current->gain * dy; }

NOINLINE static void set_table(struct settings *s, double value) { memcpy(s->table, (double[]){0, value}, 2 * sizeof value); }

static double through_handle(const double *x, struct settings *s) {
  double y, total = 0;
  for (int i = 1; i <= 3; i++) {
    s->gain = i, s->calls++;
    ad_apply(scale, 0, scale_reverse, s, AD_IN(x, 1), AD_OUT(&y, 1));
    total += y * y;
  }
  set_table(s, 7);
  return total;
}

static double through_copy(const double *x, struct settings *s) {
  double y, total = 0;
  for (int i = 1; i <= 3; i++) {
    set_table(s, i);
    ad_apply(scale, 0, scale_reverse, AD_CONST(s, 1), AD_IN(x, 1), AD_OUT(&y, 1));
    total += y * y;
  }
  return total;
}

static double through_local(const double *x, int n) {
  double y, total = 0, *table = malloc(n * sizeof *table);
  struct settings s = {1, table};
  for (int i = 1; i <= 3; i++) {
    table[1] = i;
    ad_apply(scale, 0, scale_reverse, &s, AD_IN(x, 1), AD_OUT(&y, 1));
    total += y * y;
  }
  free(table);
  return total;
}

static double through_variable(const double *x) {
  double total = 0;
  for (int i = 1; i <= 3; i++) current->gain = i, total += pow(ad_apply(by_name, 0, by_name_reverse, *x), 2);
  return total;
}

static void residual(const struct settings *s, double p, const double *x, double *r) { *r = s->table[1] * *x - p; }
static void divide(const struct settings *s, double p, double *x) { *x = p / s->table[1]; }
static double through_solver(const double *x, struct settings *s) {
  double y, total = 0;
  for (int i = 1; i <= 2; i++) set_table(s, i), ad_at_root(divide, residual, AD_CONST(s, 1), *x, AD_OUT(&y, 1)), total += y;
  return total;
}

static double gradient(double x, struct settings *s) {
  double dx = 0;
  s->table[1] = 1;
  __ad_reverse(through_handle, AD_WRT(&x, &dx), s);
  return dx;
}

int main(void) {
  double x = 1, dx[4] = {0}, lanes[2][1] = {{0}}, table[2] = {0, 1};
  struct settings s = {0, table};
  current = &s;
  EXPECT(gradient(1, &s), 28), EXPECT(s.gain, 3), EXPECT(s.calls, 3), EXPECT(table[1], 7);
  table[1] = 1;
  __ad_reverse_lanes(2, through_handle, AD_LANES(&x, lanes), &s);
  EXPECT(lanes[1][0], 28), EXPECT(s.calls, 6);
  s.gain = 1;
  __ad_reverse(through_copy, AD_WRT(&x, dx), &s);
  __ad_reverse(through_local, AD_WRT(&x, dx + 1), 2);
  __ad_reverse(through_variable, AD_WRT(&x, dx + 2));
  __ad_reverse(through_solver, AD_WRT(&x, dx + 3), &s);
  EXPECT(dx[0], 28), EXPECT(dx[1], 28), EXPECT(dx[2], 28), EXPECT(dx[3], 1.5), EXPECT(table[1], 2);
  return failures != 0;
}
