/* The misfit of some signals after a filter, which is applied between two radix-2 transforms in place. It is a function
 * of the signals and of the filter's gains. */
#include "bench.h"

struct input { int n, signals; double *cosines, *sines, *target; };

static void transform(int n, const double *cosines, const double *sines, double sign, double *re, double *im) {
  for (int i = 1, j = 0; i < n; i++) {
    int bit = n >> 1;
    for (; j & bit; bit >>= 1) j ^= bit;
    j ^= bit;
    if (i < j) {
      double r = re[i], m = im[i];
      re[i] = re[j], im[i] = im[j], re[j] = r, im[j] = m;
    }
  }
  for (int half = 1; half < n; half *= 2)
    for (int start = 0; start < n; start += 2 * half)
      for (int k = 0; k < half; k++) {
        int a = start + k, b = a + half;
        double c = cosines[half + k], s = sign * sines[half + k];
        double r = c * re[b] - s * im[b], m = c * im[b] + s * re[b];
        re[b] = re[a] - r, im[b] = im[a] - m;
        re[a] += r, im[a] += m;
      }
}

static double filtered(const double *gains, const double *signal, const double *cosines, const double *sines,
                       const double *target, int n, int signals) {
  double *re = NEW(double, n), *im = NEW(double, n), sum = 0;
  for (int s = 0; s < signals; s++) {
    for (int i = 0; i < n; i++) re[i] = signal[s * n + i], im[i] = 0;
    transform(n, cosines, sines, -1, re, im);
    for (int i = 0; i < n; i++) re[i] *= gains[i], im[i] *= gains[i];
    transform(n, cosines, sines, 1, re, im);
    for (int i = 0; i < n; i++) sum += (re[i] / n - target[i]) * (re[i] / n - target[i]);
  }
  free(re), free(im);
  return sum;
}

double evaluate(const struct input *in, const double *x, double *dx) {
  return CALL(filtered, WRT(x, dx), WRT(x + in->n, dx + in->n), CONST(in->cosines), CONST(in->sines), CONST(in->target),
              CONST(in->n), CONST(in->signals));
}

#ifdef REFERENCE
struct input *setup(int scale, double **x, int *nx) {
  int n = 4096, signals = 16 * scale;
  struct input *in = NEW(struct input, 1);
  *in = (struct input){n, signals, NEW(double, n), NEW(double, n), NEW(double, n)};
  for (int half = 1; half < n; half *= 2)
    for (int k = 0; k < half; k++) in->cosines[half + k] = cos(M_PI * k / half), in->sines[half + k] = sin(M_PI * k / half);
  fill(in->target, n, -1, 1);
  *x = NEW(double, *nx = n + n * signals);
  fill(*x, *nx, -1, 1);
  return in;
}

/* The transpose of a transform is the transform with the other sign. Only the spectrum is kept. */
double by_hand(const struct input *in, const double *restrict x, double *restrict dx) {
  int n = in->n;
  double *re = NEW(double, n), *im = NEW(double, n), *kept = NEW(double, 2 * n), sum = 0;
  for (int s = 0; s < in->signals; s++) {
    for (int i = 0; i < n; i++) re[i] = x[n + s * n + i], im[i] = 0;
    transform(n, in->cosines, in->sines, -1, re, im);
    for (int i = 0; i < n; i++) kept[i] = re[i], kept[n + i] = im[i], re[i] *= x[i], im[i] *= x[i];
    transform(n, in->cosines, in->sines, 1, re, im);
    for (int i = 0; i < n; i++) {
      double miss = re[i] / n - in->target[i];
      sum += miss * miss, re[i] = miss * (2.0 / n), im[i] = 0;
    }
    transform(n, in->cosines, in->sines, -1, re, im);
    for (int i = 0; i < n; i++) dx[i] += re[i] * kept[i] + im[i] * kept[n + i], re[i] *= x[i], im[i] *= x[i];
    transform(n, in->cosines, in->sines, 1, re, im);
    for (int i = 0; i < n; i++) dx[n + s * n + i] += re[i];
  }
  free(re), free(im), free(kept);
  return sum;
}
#endif
