// Each of ADOL-C's first-order drivers passes a compiled node: at a new point, in a loop that overwrites the node's
// inputs with its outputs, and with several directions and seeds. Second derivatives come from the taped pullback.
// opt: -O2
// flags: -std=c++17 -ladolc
#include "case.h"
#include <ad_adolc.hpp>

template <class T> void f(const T *x, T *y) { y[0] = x[0] * x[1] * sin(x[2]), y[1] = exp(x[0] - x[2] * x[1]); }

template <class Body> void tape(short tag, int outputs, Body body) {
  trace_on(tag);
  adouble x[3], y[3];
  double value;
  for (adouble &each : x) each <<= 0.1;
  body(x, y);
  for (int i = 0; i < outputs; i++) y[i] >>= value;
  trace_off();
}

template <class F> void program(F &&f, adouble *x, adouble *y) {
  for (int k = 0; k < 3; k++) f(x, y), x[1] = y[0] + x[0], x[0] = y[1] * x[2];
  y[1] += x[0] * x[1];
}

int main() {
  auto compiled = [](const double *x, double *y) { f(x, y); };
  ad::adolc_node node(compiled, 3, 2);
  ad::adolc_pullback pullback(compiled, 3, 2);
  tape(0, 2, [](adouble *x, adouble *y) { program(f<adouble>, x, y); });
  tape(1, 2, [&](adouble *x, adouble *y) { program(node, x, y); });

  double x[3] = {0.5, 0.7, -0.4}, v[3] = {1, -2, 3}, y[2][2], along[2][2], against[2][3];
  double **columns[2], **rows[2], **identity = myallocI2(3), **seeds = myalloc2(3, 2);
  for (int i = 0; i < 6; i++) seeds[i / 2][i % 2] = i - 2.5;
  for (short tag : {0, 1}) {
    jac_vec(tag, 2, 3, x, v, along[tag]), vec_jac(tag, 2, 3, 0, x, v, against[tag]);
    fov_forward(tag, 2, 3, 3, x, identity, y[tag], columns[tag] = myalloc2(2, 3));
    zos_forward(tag, 2, 3, 1, x, y[tag]), fov_reverse(tag, 2, 3, 3, seeds, rows[tag] = myalloc2(3, 3));
  }
  for (int j = 0; j < 3; j++) {
    EXPECT(y[1][j % 2], y[0][j % 2]);
    EXPECT(along[1][j % 2], along[0][j % 2]);
    EXPECT(against[1][j], against[0][j]);
    for (int i = 0; i < 3; i++) EXPECT(columns[1][i % 2][j], columns[0][i % 2][j]), EXPECT(rows[1][i][j], rows[0][i][j]);
  }

  tape(2, 1, [](adouble *x, adouble *y) { f(x, y), y[0] = y[0] * y[1]; });
  tape(3, 3, [&](adouble *x, adouble *gradient) {
    adouble y[2];
    node(x, y);
    adouble swapped[2] = {y[1], y[0]};
    pullback(x, swapped, gradient);
  });
  hessian(2, 3, x, rows[0]), jacobian(3, 3, 3, x, rows[1]);
  double product[3];
  vec_jac(3, 3, 3, 0, x, v, against[1]), hess_vec(2, 3, x, v, product);
  for (int i = 0; i < 3; i++) {
    EXPECT(against[1][i], product[i]);
    for (int j = 0; j <= i; j++) EXPECT(rows[1][i][j], rows[0][i][j]);
  }
  return failures != 0;
}
