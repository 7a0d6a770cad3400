#!/bin/bash
# The report names each access that looks its shadow up in a loop, and each store that makes constant data active.
. "$(dirname "$0")/../script.bash"

cat > paths.c <<'END'
#include <ad.h>
#include <stdio.h>
#include <stdlib.h>
struct node { struct node *next; double value; };
struct row { int length; double *values; };
double *work, *note;
struct node *first;

double through_array(const double *x, int n) {
  for (int i = 0; i < n; i++) work[i] = x[0] * i;
  return work[n / 2] * work[n - 1];
}
double along_list(const double *x, int n) {
  for (struct node *at = first; at; at = at->next) at->value = x[0] * n;
  return first->value;
}
double noted(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += x[0] * x[0] * work[i];
  return *note = sum;
}
double length_copied(const double *x, int n) {
  struct row *rows = malloc(n * sizeof *rows);
  double sum = 0;
  for (int r = 0; r < n; r++) rows[r].length = ((struct row *)first)->length, rows[r].values = calloc(8, sizeof *x);
  for (int r = 0; r < n; r++) rows[r].values[r] = x[0] * x[0];
  for (int r = 0; r < n; r++) sum += rows[r].values[r] * work[r] * (rows[r].length > 0), free(rows[r].values);
  return free(rows), sum;
}

int main(void) {
  volatile int n = 4;
  double x = 2, dx = 0, last;
  struct node nodes[2] = {{nodes + 1, 0}};
  work = malloc(1 << 20), note = &last, first = nodes;
  for (int i = 0; i < n; i++) work[i] = 1;
#ifdef LENGTH
  first = (struct node *)&(struct row){8, 0};
#endif
  __ad_reverse(FUNCTION, AD_WRT(&x, &dx), n);
  printf("%g %g\n", dx, __ad_forward(FUNCTION, AD_WRT(&x, &dx), n));
}
END
# report FUNCTION OUTPUT [FLAG...]
report() {
    adcc -O2 --ad-report -DFUNCTION="$1" "${@:3}" paths.c -o paths 2> report.txt
    prints "$2" ./paths
}

report through_array '24 576'
lacks 'looked up' report.txt
contains 'paths.c:10:.* may write to any unmarked memory' report.txt
# The derivatives of unmarked memory take address space, but a limit of some gigabytes leaves enough.
(ulimit -v 4000000 && prints '24 576' ./paths)
(ulimit -v 60000 && refuses 'out of address space' ./paths && contains 'ad-paged' errors.txt)

report through_array '24 576' --ad-paged
contains 'paths.c:10:.* looked up at each access, since --ad-paged' report.txt
(ulimit -v 60000 && prints '24 576' ./paths)

report along_list '4 16'
contains 'paths.c:14:.* looked up in each iteration' report.txt

# A store after all the reads does not make them active.
report noted '16 256'
lacks 'paths.c:19:.*(looked up|bytes stored|snapshot)' report.txt

# An integer that is copied beside a pointer is no pointer.
report length_copied '16 256' -DLENGTH
lacks 'unmarked memory' report.txt
