// An optimiser's result is differentiated by its step size, its start and a weight that is unmarked inside.
// opt: -O0 -O2 "-O2 --ad-plan=store-all" "-O1 -fsanitize=address"
#include "case.h"

struct model { int count; double *weights; };

static double loss(const struct model *model, const double *decay) {
  double sum = 0, *hidden = malloc(model->count * sizeof *hidden);
  for (int i = 0; i < model->count; i++) hidden[i] = tanh(model->weights[i] + (i ? hidden[i - 1] : 0.5));
  for (int i = 0; i < model->count; i++) sum += hidden[i] * hidden[i] + *decay * model->weights[i] * model->weights[i];
  free(hidden);
  return sum;
}

static double f(const double *x) {
  struct model model = {3, malloc(3 * sizeof(double))};
  for (int i = 0; i < 3; i++) model.weights[i] = x[2] * i;
  for (int step = 0; step < 4; step++) {
    struct model gradient = {0, calloc(3, sizeof(double))};
    __ad_reverse(loss, AD_WRT(&model, &gradient), x + 1);
    for (int i = 0; i < 3; i++) model.weights[i] -= x[0] * gradient.weights[i];
    free(gradient.weights);
  }
  double result = loss(&model, x + 1);
  free(model.weights);
  return result;
}
CASE(3, AT(0.2, 0.1, 0.4))
