/* The mean squared error of a network with two hidden layers of rectified units, over a batch. */
#include "bench.h"

struct input { int inputs, hidden, outputs, n; double *items, *targets; };

/* Each row of w is a bias and then `from` weights. */
static void layer(int from, int to, const double *w, const double *v, double *out, int rectifies) {
  for (int r = 0; r < to; r++, w += from + 1) {
    double sum = w[0];
    for (int j = 0; j < from; j++) sum += w[j + 1] * v[j];
    out[r] = rectifies && sum < 0 ? 0 : sum;
  }
}

static double mlp(const double *w1, const double *items, const double *targets, int inputs, int hidden, int outputs,
                  int n) {
  const double *w2 = w1 + hidden * (inputs + 1), *w3 = w2 + hidden * (hidden + 1);
  double *h1 = NEW(double, hidden), *h2 = NEW(double, hidden), *y = NEW(double, outputs), loss = 0;
  for (int i = 0; i < n; i++) {
    layer(inputs, hidden, w1, items + i * inputs, h1, 1);
    layer(hidden, hidden, w2, h1, h2, 1);
    layer(hidden, outputs, w3, h2, y, 0);
    for (int k = 0; k < outputs; k++) loss += (y[k] - targets[i * outputs + k]) * (y[k] - targets[i * outputs + k]);
  }
  free(h1), free(h2), free(y);
  return loss / n;
}

double evaluate(const struct input *in, const double *x, double *dx) {
  return CALL(mlp, WRT(x, dx), CONST(in->items), CONST(in->targets), CONST(in->inputs), CONST(in->hidden),
              CONST(in->outputs), CONST(in->n));
}

#ifdef REFERENCE
struct input *setup(int scale, double **x, int *nx) {
  int inputs = 16, hidden = 32, outputs = 4, n = 2000 * scale;
  struct input *in = NEW(struct input, 1);
  *in = (struct input){inputs, hidden, outputs, n, NEW(double, n * inputs), NEW(double, n * outputs)};
  fill(in->items, n * inputs, -1, 1);
  fill(in->targets, n * outputs, -1, 1);
  *nx = hidden * (inputs + 1) + (hidden + outputs) * (hidden + 1);
  *x = NEW(double, *nx);
  fill(*x, *nx, -0.4, 0.4);
  return in;
}

/* Units that are off pass nothing back. */
static void unlayer(int from, int to, const double *restrict w, double *restrict dw, const double *restrict v,
                    double *restrict dv, const double *restrict out, const double *restrict dout) {
  if (dv) memset(dv, 0, from * sizeof *dv);
  for (int r = 0; r < to; r++, w += from + 1, dw += from + 1) {
    ADJOINT
    if (out && out[r] == 0) continue;
    dw[0] += dout[r];
    for (int j = 0; j < from; j++) dw[j + 1] += dout[r] * v[j];
    for (int j = 0; dv && j < from; j++) dv[j] += dout[r] * w[j + 1];
  }
}

double by_hand(const struct input *in, const double *restrict x, double *restrict dx) {
  int inputs = in->inputs, hidden = in->hidden, outputs = in->outputs;
  int second = hidden * (inputs + 1), third = second + hidden * (hidden + 1);
  double *h1 = NEW(double, 4 * hidden + outputs), *h2 = h1 + hidden, *d1 = h2 + hidden, *d2 = d1 + hidden;
  double *y = d2 + hidden, loss = 0;
  for (int i = 0; i < in->n; i++) {
    layer(inputs, hidden, x, in->items + i * inputs, h1, 1);
    layer(hidden, hidden, x + second, h1, h2, 1);
    layer(hidden, outputs, x + third, h2, y, 0);
    for (int k = 0; k < outputs; k++) {
      double miss = y[k] - in->targets[i * outputs + k];
      loss += miss * miss, y[k] = 2 * miss / in->n;
    }
    unlayer(hidden, outputs, x + third, dx + third, h2, d2, NULL, y);
    unlayer(hidden, hidden, x + second, dx + second, h1, d1, h2, d2);
    unlayer(inputs, hidden, x, dx, in->items + i * inputs, NULL, h1, d1);
  }
  free(h1);
  return loss / in->n;
}
#endif
