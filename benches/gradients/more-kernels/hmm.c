/* The mean log-likelihood of some sequences under a hidden Markov model, by the scaled forward algorithm, as a function
 * of its weights of transition and emission. */
#include "bench.h"

struct input { int states, length, sequences, *symbols; };

static double likelihood(const double *moves, const double *emissions, const int *symbols, int states, int length, int sequences) {
  double *belief = NEW(double, states), *next = NEW(double, states), sum = 0;
  for (int s = 0; s < sequences; s++) {
    for (int j = 0; j < states; j++) belief[j] = 1.0 / states;
    for (int t = 0; t < length; t++) {
      const double *emitted = emissions + states * symbols[s * length + t];
      for (int j = 0; j < states; j++) next[j] = 0;
      for (int i = 0; i < states; i++)
        for (int j = 0; j < states; j++) next[j] += belief[i] * moves[i * states + j];
      double total = 0;
      for (int j = 0; j < states; j++) total += next[j] * emitted[j];
      for (int j = 0; j < states; j++) belief[j] = next[j] * emitted[j] / total;
      sum += log(total);
    }
  }
  free(belief), free(next);
  return sum / sequences;
}

double evaluate(const struct input *in, const double *x, double *dx) {
  int moves = in->states * in->states;
  return CALL(likelihood, WRT(x, dx), WRT(x + moves, dx + moves), CONST(in->symbols), CONST(in->states), CONST(in->length),
              CONST(in->sequences));
}

#ifdef REFERENCE
struct input *setup(int scale, double **x, int *nx) {
  enum { SYMBOLS = 20 };
  int states = 32, length = 200, sequences = 50 * scale;
  struct input *in = NEW(struct input, 1);
  *in = (struct input){states, length, sequences, NEW(int, length * sequences)};
  for (int i = 0; i < length * sequences; i++) in->symbols[i] = (int)uniform(0, SYMBOLS);
  *x = NEW(double, *nx = states * (states + SYMBOLS));
  fill(*x, *nx, 0.01, 0.1);
  return in;
}

/* The backward algorithm, a sequence at a time. */
double by_hand(const struct input *in, const double *restrict x, double *restrict dx) {
  int n = in->states, length = in->length;
  double *restrict beliefs = NEW(double, n * (length + 1)), *restrict nexts = NEW(double, n * length);
  double *restrict totals = NEW(double, length), *restrict after = NEW(double, n), *restrict pull = NEW(double, n), sum = 0;
  for (int s = 0; s < in->sequences; s++) {
    const int *symbols = in->symbols + s * length;
    for (int j = 0; j < n; j++) beliefs[j] = 1.0 / n, after[j] = 1.0 / in->sequences;
    for (int t = 0; t < length; t++) {
      const double *emitted = x + n * (n + symbols[t]);
      double *belief = beliefs + t * n, *next = nexts + t * n, total = 0;
      for (int j = 0; j < n; j++) next[j] = 0;
      for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) next[j] += belief[i] * x[i * n + j];
      for (int j = 0; j < n; j++) total += next[j] * emitted[j];
      for (int j = 0; j < n; j++) belief[n + j] = next[j] * emitted[j] / total;
      sum += log(totals[t] = total);
    }
    for (int t = length - 1; t >= 0; t--) {
      ADJOINT
      int row = n * (n + symbols[t]);
      for (int j = 0; j < n; j++) {
        double share = after[j] / totals[t];
        dx[row + j] += share * nexts[t * n + j], pull[j] = share * x[row + j];
      }
      for (int i = 0; i < n; i++) {
        double back = 0, belief = beliefs[t * n + i];
        for (int j = 0; j < n; j++) back += x[i * n + j] * pull[j], dx[i * n + j] += belief * pull[j];
        after[i] = back;
      }
    }
  }
  free(beliefs), free(nexts), free(totals), free(after), free(pull);
  return sum / in->sequences;
}
#endif
