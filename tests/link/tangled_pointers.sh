#!/bin/bash
# A C library in the usual style: a table of methods that take void *, objects from pools, and structs that point into
# each other. The analysis gives way, and the gradient is still (2, 0.5).
. "$(dirname "$0")/../script.bash"
classes=72
{
    echo '#include <ad.h>
#include <stdio.h>
#include <stdlib.h>
typedef void *method(void *, void *);
extern method *methods[];
static volatile int chosen;
typedef struct { double box[4]; void *owner, *peer; } part;'
    for ((i = 0; i < classes; i++)); do
        echo "typedef struct s$i { double v[$i + 1]; struct s$i *next, *spare; void *user; double *best; part a, b, c; } s$i;
static void *m$i(void *self, void *other) { s$i *s = self, *o = other;
  if (!s->spare) { s$i *pool = calloc(1, 32768); for (int k = 0; k < 32; k++) pool[k].next = s->spare, s->spare = pool + k; }
  s$i *t = s->spare; s->spare = t->next; t->v[$i] = s->v[0] * o->v[0]; t->best = &t->v[$i]; t->user = o;
  t->a = o->b; o->c = s->a; t->b = s->c; t->a.owner = s; t->a.peer = &o->b; t->b.peer = &s->c; t->c.peer = &o->a.owner;
  if (o->next) *t = *o->next;
  if (s->user) s->user = methods[chosen](s->user, &t->b);
  return chosen ? t->a.peer : t; }"
    done
    echo "method *methods[] = {$(seq -f m%g -s , 0 $((classes - 1)))};"
    echo 'static double f(const double *x) { s0 a = {{x[0]}}, b = {{x[1]}}; return ((s0 *)methods[chosen](&a, &b))->v[0]; }
int main(void) {
  double x[2] = {0.5, 2}, dx[2] = {0, 0};
  __ad_reverse(f, AD_WRT(x, dx));
  printf("%g %g %g\n", dx[0], dx[1], __ad_forward(f, AD_WRT(x, ((double[]){1, 1}))));
}'
} > library.c
adcc -O0 --ad-report library.c -o program 2> report.txt
contains 'too tangled to follow closely, so [1-9][0-9]* objects keep their derivatives by address' report.txt
prints '2 0.5 2.5' ./program
