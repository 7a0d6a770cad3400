/* Times a function and its gradient on one thread and on all, in turns, and checks that the gradients agree. */
#pragma once
#include <ad.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void fill(double *v, int n, double low, double high) {
  for (int i = 0; i < n; i++) v[i] = low + (high - low) * drand48();
}

static int measure(const char *name, double (*value)(const double *), double (*gradient)(const double *, double *),
                   const double *x, int n) {
  int threads[2] = {1, omp_get_max_threads()};
  double best[2][2] = {{INFINITY, INFINITY}, {INFINITY, INFINITY}}, *dx = malloc(2 * n * sizeof *dx), worst = 0;
  volatile double sink;
  for (double begin = omp_get_wtime(); omp_get_wtime() < begin + 2;)
    for (int turn = 0; turn < 8; turn++) {
      int team = turn / 4, is_gradient = turn / 2 % 2;
      omp_set_num_threads(threads[team]);
      if (is_gradient) memset(dx + team * n, 0, n * sizeof *dx);
      double start = omp_get_wtime();
      sink = is_gradient ? gradient(x, dx + team * n) : value(x);
      best[is_gradient][team] = fmin(best[is_gradient][team], omp_get_wtime() - start);
    }
  for (int i = 0; i < n; i++) worst += fabs(dx[i] - dx[n + i]) / (1 + fabs(dx[i])) / n;
  double of_function = best[0][0] / best[0][1], of_gradient = best[1][0] / best[1][1];
  printf("%-5s %d threads: function %.2f -> %.2f ms (%.2f), gradient %.2f -> %.2f ms (%.2f), share of the speed-up %.2f\n",
         name, threads[1], 1e3 * best[0][0], 1e3 * best[0][1], of_function, 1e3 * best[1][0], 1e3 * best[1][1], of_gradient,
         of_gradient / of_function);
  if (!(worst < 1e-12)) fprintf(stderr, "%s: the gradients differ by %g\n", name, worst);
  (void)sink, free(dx);
  return !(worst < 1e-12);
}
