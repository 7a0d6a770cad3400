// The algorithm of duopoly.ff, with nested dual numbers. Prints the equilibrium and the microseconds that it takes.
#include <cstdio>
#include <ctime>

template <class T> struct Dual {
  T value, slope;
  Dual(T value, T slope) : value(value), slope(slope) {}
  template <class U> Dual(const U &constant) : value(constant), slope(0.0) {}
  friend Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.slope + b.slope}; }
  friend Dual operator-(Dual a, Dual b) { return {a.value - b.value, a.slope - b.slope}; }
  friend Dual operator*(Dual a, Dual b) { return {a.value * b.value, a.slope * b.value + a.value * b.slope}; }
  friend Dual operator/(Dual a, Dual b) {
    T quotient = a.value / b.value;
    return {quotient, (a.slope - quotient * b.slope) / b.value};
  }
};

template <class T, class F> T zero(F f, T guess, int steps) {
  for (int k = 0; k < steps; k++) {
    Dual<T> y = f(Dual<T>(guess, T(1.0)));
    guess = guess - y.value / y.slope;
  }
  return guess;
}

template <class T, class F> T peak(F f, T start, int steps) {
  return zero([&](Dual<T> at) { return f(Dual<Dual<T>>(at, Dual<T>(1.0))).slope; }, start, steps);
}

using First = Dual<double>;
using Third = Dual<Dual<First>>;
using Fifth = Dual<Dual<Third>>;

int main() {
  volatile double cost_a = 0.4, cost_b = 0.6;
  double a = 0;
  std::clock_t start = std::clock();
  for (int k = 0; k < 200; k++) {
    double ca = cost_a, cb = cost_b, b = 0.3;
    auto regret = [&](First qa) {
      First qb = b;
      auto own = [&](Third mine) {
        Third reply = peak([&](Fifth his) { return his / (Fifth(qa) + his) - Fifth(cb) * his; }, Third(qb), 8);
        qb = reply.value.value;
        return mine / (mine + reply) - Third(ca) * mine;
      };
      First best = peak(own, qa, 8);
      b = qb.value;
      return best - qa;
    };
    a = zero(regret, 0.75, 6);
  }
  std::printf("%.6f %.1f\n", a, 1e6 * (std::clock() - start) / CLOCKS_PER_SEC / 200);
}
