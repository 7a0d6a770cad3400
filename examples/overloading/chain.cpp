// A program that is differentiated with ADOL-C, and whose one hot function is compiled by adcc instead of taped.
#include <ad_adolc.hpp>

#include <chrono>
#include <cmath>
#include <cstdio>

constexpr int N = 32, STEPS = 400;

// The hot function: where a chain of masses on stiffening springs ends up, from rest.
template <class Real> void swing(const Real *start, Real *end) {
  Real x[N + 2], v[N];
  x[0] = x[N + 1] = 0;
  for (int i = 0; i < N; i++) x[i + 1] = start[i], v[i] = 0;
  for (int step = 0; step < STEPS; step++) {
    for (int i = 0; i < N; i++) {
      Real left = x[i] - x[i + 1], right = x[i + 2] - x[i + 1];
      v[i] += 0.02 * (left + right + left * left * left + right * right * right);
    }
    for (int i = 0; i < N; i++) x[i + 1] += 0.02 * v[i];
  }
  for (int i = 0; i < N; i++) end[i] = x[i + 1];
}

// The rest of the program stays as it is. `body` gets the independents, and gives the dependents.
template <class Body> void tape(short tag, const double *point, int outputs, Body body) {
  const unsigned buffer = 1 << 21; // so that no tape goes to a file
  trace_on(tag, 0, buffer, buffer, buffer, buffer);
  std::vector<adouble> p(N), results(outputs);
  for (int i = 0; i < N; i++) p[i] <<= point[i];
  body(p.data(), results.data());
  for (adouble &result : results) {
    double value;
    result >>= value;
  }
  trace_off();
}

template <class Swing> void misfit(Swing &&swing, const adouble *p, adouble *cost) {
  adouble start[N], end[N];
  for (int i = 0; i < N; i++) start[i] = sin(p[i]);
  swing(start, end);
  *cost = 0;
  for (int i = 0; i < N; i++) *cost += end[i] * end[i] / 2;
}

template <class Work> double best_milliseconds(Work work) {
  double best = INFINITY;
  for (int round = 0; round < 7; round++) {
    auto start = std::chrono::steady_clock::now();
    work();
    best = std::fmin(best, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

static bool agree(const char *what, const double *one, const double *other, int count) {
  double gap = 0, size = 0;
  for (int i = 0; i < count; i++) gap += std::fabs(one[i] - other[i]), size += std::fabs(one[i]);
  std::printf("%s differ by %.0e of their size\n", what, gap / size);
  return gap < 1e-10 * size;
}

int main() {
  enum { TAPED, COMPILED, GRADIENT };
  auto hot = [](const double *start, double *end) { swing(start, end); };
  ad::adolc_node node(hot, N, N);
  double p[N], gradients[2][N], once[2], again[2];
  for (int i = 0; i < N; i++) p[i] = std::cos(i) / 2;

  for (short tag : {TAPED, COMPILED}) {
    auto body = [&](const adouble *p, adouble *cost) { tag == TAPED ? misfit(swing<adouble>, p, cost) : misfit(node, p, cost); };
    once[tag] = best_milliseconds([&] { tape(tag, p, 1, body), gradient(tag, N, p, gradients[tag]); });
    again[tag] = best_milliseconds([&] { gradient(tag, N, p, gradients[tag]); });
  }
  std::printf("%-32s %8s %9s %6s\n", "milliseconds", "taped", "compiled", "ratio");
  std::printf("%-32s %8.2f %9.2f %6.1f\n", "taping and a gradient", once[0], once[1], once[0] / once[1]);
  std::printf("%-32s %8.2f %9.2f %6.1f\n", "a gradient from the same tape", again[0], again[1], again[0] / again[1]);

  // ADOL-C's hessian() cannot pass an external function. The Jacobian of a taped gradient can.
  ad::adolc_pullback pullback(hot, N, N);
  tape(GRADIENT, p, N, [&](const adouble *p, adouble *slopes) {
    adouble start[N], end[N];
    for (int i = 0; i < N; i++) start[i] = sin(p[i]);
    node(start, end), pullback(start, end, slopes);
    for (int i = 0; i < N; i++) slopes[i] *= cos(p[i]);
  });
  double v[N], products[2][N];
  for (int i = 0; i < N; i++) v[i] = std::sin(3 * i);
  double second[] = {best_milliseconds([&] { hess_vec(TAPED, N, p, v, products[0]); }),
                     best_milliseconds([&] { jac_vec(GRADIENT, N, N, p, v, products[1]); })};
  std::printf("%-32s %8.2f %9.2f %6.1f\n", "the Hessian times a vector", second[0], second[1], second[0] / second[1]);
  return !(agree("gradients", gradients[0], gradients[1], N) && agree("products", products[0], products[1], N));
}
