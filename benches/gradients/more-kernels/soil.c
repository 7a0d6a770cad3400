/* The root mean square misfit of the temperatures near the top of many columns of soil, as a function of their layers'
 * conductivities. Each step is implicit, and solves a tridiagonal system. */
#include "bench.h"

struct input { int columns, layers, steps; double *surface, *seen; };

/* Layer i exchanges heat with the one above at the rate k[i]. The lowest has nothing below. */
static void advance(int layers, const double *k, double surface, double *heat, double *ratio) {
  double above = surface, passed = 0;
  for (int i = 0; i < layers; i++) {
    double below = i + 1 < layers ? k[i + 1] : 0, pivot = 1 + below + k[i] * (1 - passed);
    ratio[i] = passed = below / pivot;
    heat[i] = above = (heat[i] + k[i] * above) / pivot;
  }
  for (int i = layers - 2; i >= 0; i--) heat[i] += ratio[i] * heat[i + 1];
}

static double soil(const double *k, const double *surface, const double *seen, int columns, int layers, int steps) {
  double *heat = NEW(double, layers), *ratio = NEW(double, layers), sum = 0;
  for (int c = 0; c < columns; c++) {
    for (int i = 0; i < layers; i++) heat[i] = 0;
    for (int t = 0; t < steps; t++) {
      advance(layers, k + c * layers, surface[t], heat, ratio);
      double miss = heat[1] - seen[c * steps + t];
      sum += miss * miss;
    }
  }
  free(heat), free(ratio);
  return sqrt(sum / (columns * steps));
}

double evaluate(const struct input *in, const double *x, double *dx) {
  return CALL(soil, WRT(x, dx), CONST(in->surface), CONST(in->seen), CONST(in->columns), CONST(in->layers), CONST(in->steps));
}

#ifdef REFERENCE
struct input *setup(int scale, double **x, int *nx) {
  int columns = 200 * scale, layers = 20, steps = 100;
  struct input *in = NEW(struct input, 1);
  *in = (struct input){columns, layers, steps, NEW(double, steps), NEW(double, columns * steps)};
  fill(in->surface, steps, -5, 15), fill(in->seen, columns * steps, 0, 10);
  *x = NEW(double, *nx = columns * layers);
  fill(*x, *nx, 0.5, 2);
  return in;
}

/* The matrix is symmetric, so the adjoint of a solve is the same solve. The root's slope is applied at the end. */
double by_hand(const struct input *in, const double *restrict x, double *restrict dx) {
  int layers = in->layers, steps = in->steps, cells = in->columns * layers;
  double *history = NEW(double, layers * (steps + 1)), *ratio = NEW(double, layers), *pull = NEW(double, layers);
  double *slopes = ZEROS(double, cells), sum = 0;
  for (int c = 0; c < in->columns; c++) {
    const double *k = x + c * layers, *seen = in->seen + c * steps;
    for (int i = 0; i < layers; i++) history[i] = pull[i] = 0;
    for (int t = 0; t < steps; t++) {
      double *heat = memcpy(history + (t + 1) * layers, history + t * layers, layers * sizeof *heat);
      advance(layers, k, in->surface[t], heat, ratio);
      double miss = heat[1] - seen[t];
      sum += miss * miss;
    }
    for (int t = steps - 1; t >= 0; t--) {
      ADJOINT
      const double *heat = history + (t + 1) * layers;
      pull[1] += heat[1] - seen[t];
      advance(layers, k, 0, pull, ratio);
      slopes[c * layers] += pull[0] * (in->surface[t] - heat[0]);
      for (int i = 1; i < layers; i++) slopes[c * layers + i] += (pull[i] - pull[i - 1]) * (heat[i - 1] - heat[i]);
    }
  }
  double root = sqrt(sum / (in->columns * steps)), weight = 1 / (root * in->columns * steps);
  for (int i = 0; i < cells; i++) dx[i] += weight * slopes[i];
  free(history), free(ratio), free(pull), free(slopes);
  return root;
}
#endif
