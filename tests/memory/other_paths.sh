#!/bin/bash
# Marked memory that the function also reaches by a pointer with no shadow stops the request, which names both paths.
. "$(dirname "$0")/../script.bash"

cat > paths.c <<'END'
#include <ad.h>
#include <stdio.h>
struct layer { const double *weight, *bias; };
static const double *global;
static double viewed(const double *all, const struct layer *view) { return *view->bias + all[0] * all[1]; }
static double by_global(const double *p) { return p[0] * global[0]; }
static double in_place(const double *from, double *to) { return *to = *from * *from, 3 * *from; }
static double product(const double *p, const double *fixed) { return p[0] * fixed[0]; }

int main(int count, char **words) {
  double p[2] = {3, 2}, other[2] = {3, 2}, dp[2] = {1, 0}, *data = count > 2 ? other : p;
  struct layer view = {data, data + 1};
  global = data;
  switch (*words[1]) {
  case 'v': __ad_reverse(viewed, AD_WRT(p, dp), &view); break;
  case 'g': *dp = __ad_forward(by_global, AD_WRT(p, dp)); break;
  case 'w': *dp = __ad_forward(in_place, AD_WRT(p, dp), data); break;
  case 'r': __ad_reverse(product, AD_WRT(p, dp), data); break;
  }
  printf("%g %g\n", dp[0], dp[1]);
}
END
for flags in -O0 -O2 "-O2 --ad-no-inlining"; do
    # shellcheck disable=SC2086
    adcc $flags paths.c -o paths
    refuses 'paths.c:5:.* reads marked memory' ./paths view
    contains 'paths.c:15:.* marked here' errors.txt
    refuses 'paths.c:6:.* reads marked memory' ./paths global
    refuses 'paths.c:7:.* writes marked memory' ./paths write
    prints '3 3' ./paths view apart
    prints '3 0' ./paths global apart
    prints '3 0' ./paths write apart
    # An unmarked argument that is only read is a constant.
    prints '4 0' ./paths read
done
